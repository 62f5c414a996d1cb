from ._classes import mean_possibility as mean_possibility
