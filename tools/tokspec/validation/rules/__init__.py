"""The rules, in one sub-package per subject. Each lists its checks in `CHECKS`."""
