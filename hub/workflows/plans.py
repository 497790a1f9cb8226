"""From a checked workflow to what the runtime takes."""

from hub.errors import Invalid, NotFound, quoted
from hub.runtime.job import OutputPlan, Plan, StepPlan
from hub.workflows.project import Project
from hub.workflows.steps import Step
from hub.workflows.workflow import Workflow


def require_workflow(project: Project, name: str) -> Workflow:
    if name not in project.workflows:
        raise NotFound(f"There is no workflow {quoted(name)}. Name one of: {', '.join(project.workflows)}.")
    return project.workflows[name]


def plan_of(workflow: Workflow, fabric: str | None) -> Plan:
    """With the overrides for that fabric, if it has any."""
    if workflow.faults or workflow.definition is None:
        raise Invalid("\n".join([f"The workflow {workflow.name} has faults:", *map(str, workflow.faults)]))
    config = workflow.configs.get((fabric or "").lower())
    outputs = [
        OutputPlan(
            o.dataset,
            name.lower(),
            o.mode,
            o.partition_by,
            o.checks.not_null,
            o.checks.unique,
            o.checks.min_rows,
        )
        for name, o in workflow.definition.outputs.items()
    ]
    return Plan(
        steps=[_step_plan(step) for step in workflow.steps.values()],
        outputs=outputs,
        parameters=workflow.definition.parameters | (config.parameters if config else {}),
        settings=config.spark if config else {},
    )


def _step_plan(step: Step) -> StepPlan:
    references = [(r.name, r.start, r.end, r.alias) for r in step.references]
    return StepPlan(step.name, step.text, step.path, step.language, references, sorted(step.parameters))
