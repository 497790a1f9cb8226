"""From a workflow's folder to the plan that Spark runs on one fabric."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from hub.errors import Invalid, NotFound, quoted
from hub.runtime.job import Plan
from hub.workflows.definition import Definition, FabricConfig, Value, parse_toml
from hub.workflows.layout import WORKFLOWS, folder_of
from hub.workflows.steps import Step, parse_step


def compile_plan(checkout: Path, workflow: str, fabric: str) -> Plan:
    folder = checkout / folder_of(workflow)
    if not (folder / "workflow.toml").is_file():
        known = ", ".join(sorted(file.parent.name for file in checkout.glob(f"{WORKFLOWS}/*/workflow.toml")))
        remedy = f"Name one of: {known}." if known else "Run this in a project's clone."
        raise NotFound(f"There is no {folder_of(workflow)}/workflow.toml in {checkout}. {remedy}")

    def read(file: Path) -> tuple[str, str]:
        path = str(file.relative_to(checkout))
        try:
            return path, file.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise Invalid(f"{path} cannot be read as UTF-8 text: {error}. Save it as UTF-8.") from None

    definition = parse_toml(Definition, *read(folder / "workflow.toml"))
    configs = [file for file in folder.glob("config/*") if file.name.lower() == f"{fabric.lower()}.toml"]
    config = parse_toml(FabricConfig, *read(configs[0])) if configs else FabricConfig()
    for name, value in config.parameters.items():
        _check_override(read(configs[0])[0], name, value, definition.parameters.get(name))

    steps: dict[str, Step] = {}
    for file in sorted(file for file in folder.glob("steps/[!.]*") if file.suffix.lower() == ".sql"):
        step = parse_step(file.stem, *read(file))
        if steps.setdefault(step.name, step) is not step:
            raise Invalid(f"{step.path}: another step has this name in other letter case. Rename one.")
    parameters = definition.parameters | config.parameters
    return Plan(
        steps={name: steps[name].sql for name in _in_order(steps, parameters)},
        outputs=_outputs(f"{folder_of(workflow)}/workflow.toml", definition, steps),
        parameters=parameters,
        settings=config.spark,
    )


def _check_override(path: str, name: str, value: Value, default: Value | None) -> None:
    if default is None:
        raise Invalid(f"{path}: {quoted(name)} is not under [parameters] in workflow.toml.")
    if type(value) is not type(default) and {type(value), type(default)} != {int, float}:
        wanted = f"{type(default).__name__}, as in workflow.toml"
        raise Invalid(f"{path}: {quoted(name)} is of type {type(value).__name__}. Make it {wanted}.")


def _in_order(steps: Mapping[str, Step], parameters: Mapping[str, Value]) -> list[str]:
    for step in steps.values():
        if unknown := sorted(step.steps - steps.keys()):
            raise Invalid(
                f"{step.path}: there is no step {quoted(unknown[0])}. Add steps/{unknown[0]}.sql, "
                "or name a dataset as database.table."
            )
        if unknown := sorted(step.parameters - parameters.keys()):
            raise Invalid(
                f"{step.path}: :{unknown[0]} has no value. Add it under [parameters] in workflow.toml."
            )
    try:
        return list(
            TopologicalSorter({name: sorted(step.steps) for name, step in steps.items()}).static_order()
        )
    except CycleError as error:
        cycle = error.args[1]
        raise Invalid(
            f"{steps[cycle[0]].path}: steps read each other in a cycle: {' -> '.join(cycle)}."
        ) from None


def _outputs(path: str, definition: Definition, steps: Mapping[str, Step]) -> dict[str, str]:
    outputs: dict[str, str] = {}
    for step, output in definition.outputs.items():
        if step.lower() not in steps:
            raise Invalid(f"{path}: the output {quoted(step)} is not a step. Add steps/{step}.sql.")
        if output.dataset in outputs:
            raise Invalid(f"{path}: two outputs write {output.dataset}. Keep one.")
        outputs[output.dataset] = step.lower()
    return outputs
