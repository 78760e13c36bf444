"""Each kind of `Trainable`: one file each."""
