"""Raw buffers of SiMa's accelerator, read with the JSON that describes them."""
