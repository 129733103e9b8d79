"""Rules about a column as PMML 4.4 (Data Mining Group)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import cast
from xml.etree.ElementTree import Element, indent, tostring

from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import Column, leaves
from rulelearn.output.expected import (
    GAPS,
    Type,
    class_values,
    columns_tested_for,
    expected_types,
    unused_name,
)
from rulelearn.output.pmml.elements import Derived, data_type, element
from rulelearn.output.pmml.predicates import Predicates

NAMESPACE = "http://www.dmg.org/PMML-4_4"


def to_pmml(rule_set: RuleSet) -> str:
    """A TreeModel with a leaf for each rule; for a quantity, a MiningModel with a segment."""
    types = expected_types(rule_set)
    target = unused_name(rule_set.target or "", types)
    derived = Derived({target, *types})
    booleans = columns_tested_for(rule_set, lambda word: word in ("True", "False"))
    predicates = Predicates(types, booleans, derived)
    model = (_regions if rule_set.is_quantity else _rule_list)(rule_set, target, predicates)
    fields = [*_inputs(types), _target(rule_set, target)]
    parts = [
        element("Header", [element("Application", name="rulelearn")]),
        element("DataDictionary", fields, numberOfFields=len(fields)),
        element("TransformationDictionary", derived.fields),
        model,
    ]
    document = element("PMML", parts, xmlns=NAMESPACE, version="4.4")
    indent(document)
    # A parser would turn a bare carriage return into a line feed.
    text = tostring(document, "unicode").replace("\r", "&#13;")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'


def _inputs(types: Mapping[str, Type]) -> Iterator[Element]:
    """A date comes in as ISO text: a field of PMML's own type would refuse a timestamp."""
    for name, type_ in types.items():
        marks = (*GAPS, "NaN") if type_ in ("number", "any") else ()
        gaps = (element("Value", value=mark, property="missing") for mark in marks)
        kind, held = ("continuous", "double") if type_ == "number" else ("categorical", "string")
        yield element("DataField", gaps, name=name, optype=kind, dataType=held)


def _target(rule_set: RuleSet, name: str) -> Element:
    if rule_set.is_quantity:
        return element("DataField", name=name, optype="continuous", dataType="double")
    classes = list(dict.fromkeys(class_values(rule_set).values()))
    is_whole = all(isinstance(value, int) and abs(value) < 2**31 for value in classes)
    type_ = "integer" if is_whole else data_type(classes[0])
    values = (element("Value", value=value) for value in classes)
    return element("DataField", values, name=name, optype="categorical", dataType=type_)


def _schema(inputs: Iterable[str], target: str) -> Element:
    fields = [element("MiningField", name=name) for name in inputs]
    return element(
        "MiningSchema", [*fields, element("MiningField", name=target, usageType="target")]
    )


def _rule_list(rule_set: RuleSet, target: str, predicates: Predicates) -> Element:
    """A tree of one level, whose first child that holds decides.

    A RuleSetModel would not do: it needs a default, and evaluators give it no probabilities.
    """
    classes = class_values(rule_set)

    def leaf(number: int, rule: Rule) -> Element:
        counts = ((classes[value], rows) for value, rows in rule.counts if rows)
        shares = [element("ScoreDistribution", value=v, recordCount=rows) for v, rows in counts]
        score = classes[cast(Assignment, rule.conclusion).value]
        return element(
            "Node", [predicates.all_hold(rule.conditions), *shares], id=number, score=score
        )

    nodes = (leaf(number, rule) for number, rule in enumerate(rule_set.with_default, 1))
    return element(
        "TreeModel",
        [_schema(predicates.types, target), element("Node", [element("True"), *nodes], id=0)],
        functionName="classification",
        missingValueStrategy="none",
        noTrueChildStrategy="returnNullPrediction",
    )


def _regions(rule_set: RuleSet, target: str, predicates: Predicates) -> Element:
    def segment(number: int, rule: Rule) -> Element:
        formula = cast(Equation, rule.conclusion).formula
        test = predicates.all_hold(rule.conditions)
        value = predicates.derived.add(f"formula {number}", predicates.derived.formula(formula))
        term = element("NumericPredictor", name=value, coefficient=1)
        inputs = dict.fromkeys(leaf.name for leaf in leaves(formula) if isinstance(leaf, Column))
        parts = [_schema(inputs, target), element("RegressionTable", [term], intercept=0)]
        model = element("RegressionModel", parts, functionName="regression")
        return element("Segment", [test, model], id=number)

    segments = element(
        "Segmentation",
        (segment(number, rule) for number, rule in enumerate(rule_set.with_default, 1)),
        multipleModelMethod="selectFirst",
        missingPredictionTreatment="returnMissing",
    )
    schema = _schema(predicates.types, target)
    return element("MiningModel", [schema, segments], functionName="regression")
