"""Running the cells of a notebook that was never saved."""

from tests.support.workers import outcome_of


def send_cell(api, fabric, kind, text, notebook="notes"):
    given = {"fabric": fabric.name, "project": "scratch", "notebook": notebook, "kind": kind, "text": text}
    return api("mutation($input: RunCellInput!) { runCell(input: $input) { id } }", input=given)["id"]


def run_cell(api, fabric, kind, text):
    return outcome_of(api, send_cell(api, fabric, kind, text))


def kernel_of(api, fabric, notebook="notes"):
    query = 'query($f: String!, $n: String!) { kernel(fabric: $f, project: "scratch", notebook: $n) { id } }'
    return (api(query, f=fabric.name, n=notebook) or {}).get("id")


def cancel(api, errand_id):
    api("mutation($id: ID!) { cancelErrand(errand: $id) { id } }", id=errand_id)
