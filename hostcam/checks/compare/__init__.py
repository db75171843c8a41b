"""Whether a board computes what its model computes and, if not, why. See docs/compare.md."""
