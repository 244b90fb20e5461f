"""One reader for each format of CAN log. Each turns a Recording into batches of frames."""
