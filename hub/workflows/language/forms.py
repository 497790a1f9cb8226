"""Every command's form, by its action. Parsing, errors, completion and help all follow from this table.

Capitals are slots. [a | b] may be left out, (a | b) is a choice, and [a | b]* takes each once, in any order.
"""

_PRIVILEGE = "(use | read | write | create | admin)"
_GRANT = f"""{_PRIVILEGE} {f"[, {_PRIVILEGE} " * 4}]]]] on (hub | fabric FABRIC | project PROJECT | job JOB
    | schedule SCHEDULE | schema SCHEMA | (table | dataset) TABLE | data source SOURCE | secret SECRET)"""
_SAVING = """[with replace | with header | with infer schema | with multiline
    | with delimiter DELIMITER | with encoding ENCODING | with format FORMAT | with options JSON]*"""
_GRANTEE = "(user USER | team TEAM) [for fabric FABRIC]"
_SUBJECT = "(job JOB | schedule SCHEDULE)"

FORMS = {
    "use_schema": "use schema SCHEMA",
    "create_schema": "create schema [if not exists] JSON",
    "alter_schema": "alter schema SCHEMA set JSON",
    "list_schemas": "list schemas",
    "use_project": "use project PROJECT",
    "create_project": "create project [if not exists] JSON",
    "alter_project": "alter project PROJECT set JSON",
    "drop_project": "drop project [if exists] PROJECT",
    "list_projects": "list projects",
    "describe_project": "describe project PROJECT",
    "create_job": "create job [if not exists] JSON",
    "alter_job": "alter job JOB set JSON",
    "add_task": """alter job JOB add ([magpie] script | sql | python | scala) task [if not exists] JSON
    with (script CODE | file PATH)""",
    "add_nested_job": "alter job JOB add [nested] job task [if not exists] JSON with job NESTED",
    "add_workflow": "alter job JOB add workflow task [if not exists] JSON with workflow WORKFLOW",
    "alter_task": "alter job JOB alter task TASK (set JSON [with script CODE] | with script CODE)",
    "drop_task": "alter job JOB drop task [if exists] TASK",
    "drop_job": "drop job [if exists] JOB",
    "list_jobs": "list jobs [in project PROJECT]",
    "describe_job": "describe job JOB",
    "exec_job": "exec job JOB [with parameters JSON | for date DATE]*",
    "history": f"execution history of {_SUBJECT} [limit NUMBER]",
    "create_schedule": "create schedule [if not exists] JSON for job JOB",
    "alter_schedule": "alter schedule SCHEDULE (set JSON | pause | resume)",
    "drop_schedule": "drop schedule [if exists] SCHEDULE",
    "list_schedules": "list schedules [for job JOB]",
    "describe_schedule": "describe schedule SCHEDULE",
    "subscribe": f"create notification subscription JSON for {_SUBJECT}",
    "unsubscribe": "drop notification subscription NUMBER",
    "list_subscriptions": f"list notification subscriptions [for {_SUBJECT}]",
    "set_secret": """create [or replace] secret [if not exists] SECRET
    from (env VARIABLE | file PATH | prompt)""",
    "drop_secret": "drop secret [if exists] SECRET",
    "list_secrets": "list secrets",
    "create_source": "create data source [if not exists] JSON",
    "alter_source": "alter data source SOURCE set JSON",
    "drop_source": "drop data source [if exists] SOURCE",
    "list_sources": "list data sources",
    "describe_source": "describe data source SOURCE",
    "test_source": "test data source SOURCE",
    "list_remote_tables": "list tables in data source SOURCE",
    "register_tables": "register tables from data source SOURCE [into schema SCHEMA] [with options JSON]",
    "create_table": "create table [if not exists] JSON",
    "alter_table": "alter table TABLE set JSON",
    "drop_table": "drop table [if exists] TABLE with delete",
    "list_tables": "list tables [in schema SCHEMA]",
    "save_url": f"save url (URL | PARAMETER) as table TABLE {_SAVING}",
    "save_files": f"save files PATH from data source SOURCE as table TABLE {_SAVING}",
    "grant": f"grant {_GRANT} to {_GRANTEE}",
    "revoke": f"revoke {_GRANT} from {_GRANTEE}",
}

# What each slot for a name is called, and the most parts that it has.
NAMES = {
    "FABRIC": ("a fabric's name", 1),
    "JOB": ("a job, as JOB or PROJECT.JOB", 2),
    "NESTED": ("the name of a job in the same project", 1),
    "PROJECT": ("a project's name", 1),
    "SCHEDULE": ("a schedule, as JOB.NAME or PROJECT.JOB.NAME", 3),
    "SCHEMA": ("a schema's name", 1),
    "SECRET": ("a secret's name", 1),
    "SOURCE": ("a data source's name", 1),
    "TABLE": ("a table, as TABLE or SCHEMA.TABLE", 2),
    "TASK": ("a task's name", 1),
    "TEAM": ("a team's name", 1),
    "USER": ("a user's name", 100),
    "VARIABLE": ("an environment variable's name", 1),
    "WORKFLOW": ("the name of a workflow in the same project", 1),
}
TEXTS = {
    "DATE": "a date in quotes",
    "DELIMITER": "a delimiter in quotes",
    "ENCODING": "an encoding in quotes",
    "FORMAT": "a format in quotes",
    "PATH": "a path in quotes",
    "URL": "an address in quotes",
}
