"""Vacuums every table below a prefix each night. For Airflow 3, with lakevac on its workers' PATH."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param

with DAG(
    dag_id="lakevac",
    doc_md=__doc__,
    schedule="0 3 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    params={
        "prefix": Param(
            "s3://lake/", type="string", description="The directory or URL that holds the tables"
        ),
        "dry_run": Param(False, type="boolean"),
    },
):
    BashOperator(
        task_id="vacuum",
        # Parameters go through the environment, so that the shell never parses them.
        bash_command="exec lakevac vacuum --max-runtime 4h",
        env={"LAKEVAC_DISCOVER": "{{ params.prefix }}", "LAKEVAC_DRY_RUN": "{{ params.dry_run | int }}"},
        append_env=True,
        retries=2,
        retry_delay=timedelta(minutes=10),
    )
