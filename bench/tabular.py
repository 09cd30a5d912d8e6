"""Train and export many scikit-learn, XGBoost and LightGBM models, and check Tenon's results on them.

They must be ONNX Runtime's or else, since that has faults of its own, those of the trained classifier.

usage: tabular.py TENON [--only REGEXP] [FLAG...]. The flags go to `tenon run`, as --device cuda does.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import (
    calibration,
    cluster,
    compose,
    datasets,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    impute,
    linear_model,
    mixture,
    multiclass,
    naive_bayes,
    neighbors,
    neural_network,
    pipeline,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import BaseEstimator, is_classifier

TOLERANCE = 1e-4
TRAINING_ROWS = 300

Export = tuple[BaseEstimator, onnx.ModelProto, np.ndarray]  # A trained model, its export, and rows to run it on.

features, classes = datasets.make_classification(400, 8, n_informative=6, n_classes=4, random_state=0)
PLAIN = features.astype(np.float32)
GAPS = np.where(np.random.default_rng(0).random(PLAIN.shape) < 0.15, np.float32("nan"), PLAIN)
CATEGORIES = np.abs(PLAIN * 2).clip(0, 6).round()
UNSCALED = PLAIN * np.float32(30) + np.float32(2000)
TARGETS = {
    "binary": np.where(classes < 2, 3, 7),
    "bits": classes % 2,
    "multi": classes,
    "names": np.array(["ant", "bee", "cat", "dog"])[classes],
    "yes_no": np.array(["no", "yes"])[classes % 2],
    "amount": np.abs(features[:, 0] * features[:, 1] + classes) + 0.1,
    "amounts": np.stack([features[:, 0] + classes, features[:, 1] ** 2], 1),
}
CLASSIFIED = ("binary", "multi", "names", "yes_no")


def scikit(steps: list[BaseEstimator], rows: np.ndarray, target: str, **options: bool) -> Export:
    model = pipeline.make_pipeline(*steps).fit(rows[:TRAINING_ROWS], TARGETS[target][:TRAINING_ROWS])
    return (
        model,
        skl2onnx.to_onnx(model, rows[:1], options={id(steps[-1]): options}, target_opset={"": 18, "ai.onnx.ml": 3}),
        rows,
    )


def boosted(model: BaseEstimator, rows: np.ndarray, target: str, **fitting: list[int]) -> Export:
    convert = onnxmltools.convert_xgboost if isinstance(model, xgboost.XGBModel) else onnxmltools.convert_lightgbm
    model.fit(rows[:TRAINING_ROWS], TARGETS[target][:TRAINING_ROWS], **fitting)
    return model, convert(model, initial_types=[("X", FloatTensorType([None, rows.shape[1]]))]), rows


def predictors() -> dict[str, BaseEstimator]:
    linear = linear_model.LogisticRegression()
    stump = tree.DecisionTreeClassifier(max_depth=3)
    models = [
        tree.DecisionTreeClassifier(),
        tree.DecisionTreeRegressor(),
        ensemble.RandomForestClassifier(15),
        ensemble.RandomForestRegressor(15),
        ensemble.ExtraTreesClassifier(15),
        ensemble.GradientBoostingClassifier(n_estimators=10),
        ensemble.GradientBoostingRegressor(n_estimators=10),
        ensemble.HistGradientBoostingClassifier(max_iter=10),
        ensemble.HistGradientBoostingRegressor(max_iter=10),
        ensemble.AdaBoostClassifier(n_estimators=5),
        ensemble.AdaBoostRegressor(n_estimators=5),
        ensemble.BaggingClassifier(stump, 3),
        ensemble.VotingClassifier([("a", linear), ("b", stump)], voting="soft", flatten_transform=False),
        ensemble.StackingClassifier([("a", linear), ("b", stump)], cv=2),
        ensemble.IsolationForest(n_estimators=3),
        linear,
        linear_model.RidgeClassifier(),
        linear_model.SGDClassifier("log_loss"),
        linear_model.LinearRegression(),
        linear_model.PoissonRegressor(),
        linear_model.BayesianRidge(),
        discriminant_analysis.LinearDiscriminantAnalysis(),
        svm.LinearSVC(),
        svm.LinearSVR(),
        svm.SVC(),
        svm.NuSVC(probability=True),
        svm.SVR(),
        svm.OneClassSVM(),
        naive_bayes.GaussianNB(),
        naive_bayes.BernoulliNB(),
        neighbors.KNeighborsClassifier(),
        neighbors.KNeighborsRegressor(),
        neural_network.MLPClassifier(8, max_iter=20),
        calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        multiclass.OneVsRestClassifier(linear),
        cluster.KMeans(3),
        mixture.GaussianMixture(2, reg_covar=0.1),
    ]
    named = {type(model).__name__: model for model in models}
    for kernel in ("linear", "poly", "sigmoid"):
        named["SVC_" + kernel] = svm.SVC(kernel=kernel, probability=True)
    named["Isotonic"] = calibration.CalibratedClassifierCV(stump, method="isotonic", cv=2)
    return named


def cases() -> Iterator[tuple[str, Callable[[], Export]]]:
    for name, model in predictors().items():
        for target in CLASSIFIED if is_classifier(model) else ("amount",):
            yield f"{name}/{target}", partial(scikit, [model], PLAIN, target)
    for name in ("RandomForestRegressor", "LinearRegression"):
        yield f"{name}/amounts", partial(scikit, [predictors()[name]], PLAIN, "amounts")
    for name in ("RandomForestClassifier", "GradientBoostingClassifier", "LogisticRegression", "MLPClassifier"):
        yield f"{name}/no_zipmap", partial(scikit, [predictors()[name]], PLAIN, "names", zipmap=False)
        yield f"{name}/integers", partial(scikit, [predictors()[name]], CATEGORIES.astype(np.int64), "binary")
    for name in ("GradientBoostingClassifier", "LogisticRegression"):
        yield f"{name}/raw_scores", partial(scikit, [predictors()[name]], PLAIN, "binary", raw_scores=True)
    for name in ("RandomForestClassifier", "HistGradientBoostingClassifier"):
        yield f"{name}/gaps", partial(scikit, [predictors()[name]], GAPS, "multi")
    yield "RandomForestClassifier/doubles", partial(scikit, [ensemble.RandomForestClassifier(5)], features, "multi")
    yield "SVC/unscaled", partial(scikit, [svm.SVC(gamma="auto")], UNSCALED, "multi")
    yield from transformers()
    yield from boosters()


def transformers() -> Iterator[tuple[str, Callable[[], Export]]]:
    for step in (
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.RobustScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.Binarizer(),
        preprocessing.PolynomialFeatures(),
        preprocessing.KBinsDiscretizer(encode="onehot-dense"),
        preprocessing.PowerTransformer(),
        decomposition.PCA(3),
        feature_selection.SelectKBest(k=3),
    ):
        yield type(step).__name__, partial(scikit, [step], PLAIN, "multi")
    for norm in ("l1", "l2", "max"):
        yield "Normalizer/" + norm, partial(scikit, [preprocessing.Normalizer(norm)], PLAIN, "multi")
    yield "SimpleImputer", partial(scikit, [impute.SimpleImputer()], GAPS, "multi")
    one_hot = preprocessing.OneHotEncoder(sparse_output=False, handle_unknown="ignore")
    for kind, rows in {"floats": CATEGORIES, "integers": CATEGORIES.astype(np.int64)}.items():
        yield "OneHotEncoder/" + kind, partial(scikit, [one_hot], rows, "multi")
        yield "OrdinalEncoder/" + kind, partial(scikit, [preprocessing.OrdinalEncoder()], rows, "multi")
        yield "TargetEncoder/" + kind, partial(scikit, [preprocessing.TargetEncoder()], rows, "amount")
    columns = compose.ColumnTransformer(
        [("a", one_hot, [0, 1]), ("b", preprocessing.StandardScaler(), [2, 5])], remainder="passthrough"
    )
    yield "ColumnTransformer", partial(scikit, [columns, linear_model.LogisticRegression()], CATEGORIES, "names")


def boosters() -> Iterator[tuple[str, Callable[[], Export]]]:
    for target in ("bits", "multi"):
        yield "XGBClassifier/" + target, partial(boosted, xgboost.XGBClassifier(n_estimators=10), GAPS, target)
    yield "XGBRFClassifier", partial(boosted, xgboost.XGBRFClassifier(n_estimators=5), GAPS, "bits")
    for objective, target in {"reg:squarederror": "amount", "count:poisson": "amount", "reg:logistic": "bits"}.items():
        yield (
            "XGBRegressor/" + objective,
            partial(boosted, xgboost.XGBRegressor(n_estimators=10, objective=objective), GAPS, target),
        )
    for target in CLASSIFIED:
        yield (
            "LGBMClassifier/" + target,
            partial(boosted, lightgbm.LGBMClassifier(n_estimators=10, verbose=-1), GAPS, target),
        )
    bagged = lightgbm.LGBMClassifier(boosting_type="rf", n_estimators=5, subsample=0.7, subsample_freq=1, verbose=-1)
    yield "LGBMClassifier/bagged", partial(boosted, bagged, GAPS, "binary")
    for objective in ("regression", "poisson"):
        yield (
            "LGBMRegressor/" + objective,
            partial(boosted, lightgbm.LGBMRegressor(n_estimators=10, objective=objective, verbose=-1), GAPS, "amount"),
        )
    grouping = lightgbm.LGBMRegressor(n_estimators=10, min_data_per_group=5, cat_smooth=1, verbose=-1)
    yield (
        "LGBMRegressor/categories",
        partial(boosted, grouping, np.where(np.isnan(GAPS), GAPS, CATEGORIES), "amount", categorical_feature=[0, 1, 2]),
    )


def tenon(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ValueError(done.stderr.strip())
    return done.stdout


def run(binary: str, flags: list[str], model: onnx.ModelProto, rows: np.ndarray) -> list[np.ndarray]:
    """Returns Tenon's outputs, with strings in place of their indices."""
    with tempfile.TemporaryDirectory() as scratch:
        path, inputs, outputs = (Path(scratch, name) for name in ("model.onnx", "in.npy", "out.npz"))
        onnx.save(model, path)
        np.save(inputs, rows)
        tenon(binary, "run", path, "--input", f"X={inputs}", "--output", outputs, *flags)
        labels = json.loads(tenon(binary, "info", path, "--json"))["labels"]
        results = dict(np.load(outputs))
    for name, names in labels.items():
        if results[name].dtype == np.int64:
            results[name] = np.array(names, object)[results[name]]
    return [results[port.name] for port in model.graph.output]


def run_peer(model: onnx.ModelProto, rows: np.ndarray) -> list[np.ndarray]:
    """Returns ONNX Runtime's outputs, with a matrix in place of each list of maps."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # More would add the trees up in another order, and so break ties otherwise.
    outputs = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"X": rows})
    return [np.array([list(row.values()) for row in y], np.float32) if isinstance(y, list) else y for y in outputs]


def differences(results: list[np.ndarray], expected: list[np.ndarray]) -> Iterator[str]:
    for i, (got, want) in enumerate(zip(results, expected, strict=True)):
        if got.shape != want.shape:
            yield f"output {i} has the shape {got.shape}, not {want.shape}"
            continue
        same = np.isclose(got, want, TOLERANCE, TOLERANCE, equal_nan=True) if want.dtype.kind == "f" else got == want
        if not same.all():
            yield f"output {i} differs in {np.sum(~same)} places, as {got[~same][0]} for {want[~same][0]}"


def check(results: list[np.ndarray], expected: list[np.ndarray], trained: BaseEstimator, rows: np.ndarray) -> None:
    faults = list(differences(results, expected))
    if faults and hasattr(trained, "predict_proba"):
        faults = list(differences(results, [trained.predict(rows), trained.predict_proba(rows)]))
    if faults:
        raise ValueError("; ".join(faults))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tenon")
    parser.add_argument("--only", default="")
    args, flags = parser.parse_known_args()
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(4)
    passed = failed = 0
    for name, export in cases():
        if not re.search(args.only, name):
            continue
        np.random.seed(0)  # scikit-learn draws from this.
        try:
            trained, model, rows = export()
            expected = run_peer(model, rows)
        except Exception as error:  # noqa: BLE001 - The exporters and ONNX Runtime raise errors of many kinds.
            print(f"{name}: skipped, as it cannot be exported or ONNX Runtime cannot run it: {str(error)[:100]!r}")
            continue
        try:
            check(run(args.tenon, flags, model, rows), expected, trained, rows)
            passed += 1
        except ValueError as error:
            print(f"{name}: {error}")
            failed += 1
    print(f"{passed} of {passed + failed} models are right")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
