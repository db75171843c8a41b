"""One module for each way of decoding. `table` lists them."""
