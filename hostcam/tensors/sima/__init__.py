"""Raw buffers of SiMa's accelerator, read with the JSON that describes them."""

from hostcam.tensors.sima.dump import is_sima, read_dump, read_plan

__all__ = ["is_sima", "read_dump", "read_plan"]
