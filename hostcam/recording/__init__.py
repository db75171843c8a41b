"""The recording: an MCAP file of packets. This is the only package that imports mcap."""
