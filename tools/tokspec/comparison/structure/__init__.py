"""The structural diff of two targets: what differs in their files, without running them."""
