"""Requests generated from the OpenAPI description, both valid and not."""

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

pytestmark = pytest.mark.slow

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = 4


def test_every_route_keeps_to_its_description(site, ada):
    schema = schemathesis.openapi.from_url(f"http://{site}/openapi.json")
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > 15
    for operation in operations:
        session = ada.session("The kayak is orange.")
        fixed = {"path_parameters": {"id": session}} if "/sessions/" in operation.path else {}
        for mode in schemathesis.GenerationMode:
            exercise(operation.as_strategy(generation_mode=mode, **fixed), ada.token)


def exercise(cases, token):
    @hypothesis.seed(1)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(cases)
    def call(case):
        case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)

    call()
