"""scikit-learn estimators. They take data frames with text columns and gaps as they are.

After `fit`, `model_` is the `rulelearn.Model`: print it, export it or save it. Parameters mean
what the options of `rulelearn.learn` do.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from rulelearn.api import learn, read
from rulelearn.data.readers.frames import as_column, frame_columns
from rulelearn.data.table import Categories, Series, Table
from rulelearn.errors import RulelearnError
from rulelearn.learners.options import TREE_METHODS
from rulelearn.model import Rules

__all__ = ["FormulaRegressor", "RuleClassifier", "TreeClassifier"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    categorical: Sequence[str] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def rules_(self) -> Rules:
        """The fitted model's rules in order, without the ELSE."""
        return self.model_.rules

    def _columns(self, X: Any, reset: bool) -> dict[str, Any]:
        """The inputs by name: a frame's own names, or else `x1`, `x2`…"""
        is_frame = nw.dependencies.is_into_dataframe(X) and min(X.shape) > 0
        if not is_frame:
            kind = object if isinstance(X, list) else None
            X = check_array(X, dtype=kind, ensure_all_finite="allow-nan", estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        cells = list(frame_columns(X).values() if is_frame else X.T)
        names = getattr(self, "feature_names_in_", [f"x{n + 1}" for n in range(len(cells))])
        return dict(zip(names, cells, strict=True))

    def _labels(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        labels: NDArray[Any] = column_or_1d(y, warn=True)
        check_array(labels, dtype=None, ensure_2d=False, input_name="y", estimator=self)
        return labels

    def _learn(self, X: Any, y: Any, target: Series, weights: Any, **options: Any) -> Self:
        table = read(self._columns(X, reset=True), categorical=self.categorical or ())
        assert isinstance(table, Table)
        check_consistent_length(table.columns[0], target)
        name = str(getattr(y, "name", None) or target.name)
        while name in table.names:
            name += "_"
        columns = (*table.columns, replace(target, name=name))
        options = {**self.get_params(), **options}
        self.model_ = learn(replace(table, columns=columns), name, weights=weights, **options)
        return self

    def _table(self, X: Any) -> Table:
        check_is_fitted(self)
        return self.model_.table(self._columns(X, reset=False))


class _Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """`class_weight` is "balanced", or says what each class is worth beside the others."""

    balanced: bool
    class_weight: str | Mapping[Any, float] | None

    def _fit_classes(self, X: Any, y: Any, sample_weight: Any, method: str) -> Self:
        labels = self._labels(y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        values, given, costs = self._values(), self.class_weight, None
        if isinstance(given, Mapping):
            worth = compute_class_weight(dict(given), classes=self.classes_, y=labels)
            if method == "rules":
                costs = dict(zip(values, worth, strict=True))
            else:  # As in scikit-learn's own trees, it scales the rows' weights.
                by_row = worth[codes] / worth[codes].mean()
                sample_weight = by_row * (1 if sample_weight is None else np.asarray(sample_weight))
        elif given not in (None, "balanced"):
            raise RulelearnError('class_weight is "balanced", or a weight for each class.')
        aims = {"balanced": self.balanced or given == "balanced", "class_weight": costs}
        target = Categories.of("class", codes, values)
        return self._learn(X, y, target, sample_weight, method=method, **aims)

    def _values(self) -> list[Any]:
        """How the rules write each of `classes_`."""
        return as_column("", self.classes_).cells()

    def _places(self, values: Sequence[Any]) -> NDArray[np.intp]:
        place = {value: index for index, value in enumerate(self._values())}
        return np.array([place[value] for value in values], np.intp)

    def predict(self, X: Any) -> NDArray[Any]:
        table = self._table(X)
        said = self.model_.conclusions(table).as_categories()
        return np.asarray(self.classes_[self._places(said.values)][said.codes])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The share of each of `classes_` among the training rows of each row's rule."""
        table = self._table(X)
        shares = np.zeros((len(table), len(self.classes_)))
        shares[:, self._places(self.model_.classes)] = self.model_.shares(table)
        return shares


class RuleClassifier(_Classifier):
    """A short ordered list of rules."""

    def __init__(
        self,
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        balanced: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
        categorical: Sequence[str] | None = None,
        timeout: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.balanced = balanced
        self.class_weight = class_weight
        self.categorical = categorical
        self.timeout = timeout
        self.threads = threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._fit_classes(X, y, sample_weight, "rules")


class TreeClassifier(_Classifier):
    """A decision tree: `method` is `cart`, `c45`, `id3`, `cls` or `ible`."""

    def __init__(
        self,
        method: str = "cart",
        *,
        max_depth: int | None = None,
        min_leaf: int | None = None,
        min_gain: float | None = None,
        prune: bool = True,
        window: int | None = None,
        simplify: bool = False,
        balanced: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
        categorical: Sequence[str] | None = None,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.min_gain = min_gain
        self.prune = prune
        self.window = window
        self.simplify = simplify
        self.balanced = balanced
        self.class_weight = class_weight
        self.categorical = categorical
        self.threads = threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.method not in TREE_METHODS:
            raise RulelearnError(f"a tree's method is one of {', '.join(TREE_METHODS)}.")
        return self._fit_classes(X, y, sample_weight, self.method)


class FormulaRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """One formula, or one for each region. After `fit`, `formula_` is its SymPy expression."""

    def __init__(
        self,
        *,
        form: str | None = None,
        max_rules: int | None = None,
        categorical: Sequence[str] | None = None,
        timeout: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.form = form
        self.max_rules = max_rules
        self.categorical = categorical
        self.timeout = timeout
        self.threads = threads

    @property
    def formula_(self) -> Any:
        return self.model_.formula

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        target = as_column("y", self._labels(y).astype(np.float64))
        return self._learn(X, y, target, sample_weight, method="formula")

    def predict(self, X: Any) -> NDArray[np.float64]:
        table = self._table(X)
        return np.asarray(self.model_.predict(table))
