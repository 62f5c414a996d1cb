from ._model_file import load as load
from ._model_file import save as save
from ._read import read_table as read_table
from ._table import Table as Table
from ._write import write_table as write_table
