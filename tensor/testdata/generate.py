"""Writes the files that the tests read, as NumPy itself saves them. Run it in this folder."""

import numpy as np

counting = np.arange(24).reshape(2, 3, 4)
arrays = {
    "plain": counting.astype("<f4"),
    "fortran": np.asfortranarray(counting.astype("<i2")),
    "big-endian": counting.astype(">f8"),
    "both/orders:0": np.asfortranarray(counting.astype(">u4")),
    "half": counting.astype("<f2"),
    "bool": counting > 0,
    "scalar": np.array(0, dtype="<i8"),
    "empty": np.zeros((3, 0), dtype="<f4", order="F"),
}
np.savez("stored.npz", allow_pickle=False, **arrays)
np.savez_compressed("deflated.npz", allow_pickle=False, **arrays)
np.save("fortran.npy", arrays["fortran"])
np.save("strings.npy", np.array(["a", "b"]))
np.save("records.npy", np.zeros(2, dtype=[("x", "<f4")]))
