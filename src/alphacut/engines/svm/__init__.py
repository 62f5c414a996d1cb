"""The support vector machines behind `FuzzySVC`."""
