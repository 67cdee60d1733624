"""Where a mesh runs: on this machine or in containers, with its settings and the checks of `doctor`."""
