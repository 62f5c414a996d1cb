"""`python -m alphacut`."""

from alphacut.cli import main

if __name__ == "__main__":
    main()
