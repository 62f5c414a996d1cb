from ._predict import prediction_frame as prediction_frame
