"""Train the network of digits.relay, and write weights.npz and test.npz beside this script.

The data is scikit-learn's copy of the test set of "Optical Recognition of Handwritten Digits",
by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, 1998, CC BY 4.0).

usage: python train.py        (needs numpy and scikit-learn)
"""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

HERE = Path(__file__).parent
INK = 16  # The darkest pixel.


def main() -> None:
    pixels, labels = load_digits(return_X_y=True)
    train, test, train_labels, test_labels = train_test_split(
        pixels, labels, test_size=0.2, random_state=0, stratify=labels
    )
    network = MLPClassifier((96, 64, 32), alpha=0.01, max_iter=500, random_state=0)
    network.fit(train / INK, train_labels)

    weights = {}
    for i, (w, b) in enumerate(zip(network.coefs_, network.intercepts_), start=1):
        weights[f"w{i}"] = np.ascontiguousarray(w.T, np.float32)
        weights[f"b{i}"] = b.astype(np.float32)
    np.savez(HERE / "weights.npz", allow_pickle=False, **weights)
    np.savez_compressed(
        HERE / "test.npz",
        images=test.reshape(-1, 8, 8).astype(np.uint8),
        labels=test_labels.astype(np.int32),
        predicted=network.predict(test / INK).astype(np.int32),
    )
    print(f"{network.score(test / INK, test_labels):.1%} of {len(test)} held-out digits are right")


if __name__ == "__main__":
    main()
