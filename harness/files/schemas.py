"""Structured parts of users' files, checked by pydantic."""

from collections.abc import Mapping
from typing import Any, TypeVar

import pydantic

from singletrack.model.errors import SingletrackError


class Schema(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _any_letter_case(cls, table: Any) -> Any:
        return {key.lower(): value for key, value in table.items()} if isinstance(table, Mapping) else table


Parsed = TypeVar("Parsed", bound=Schema)


def parsed(schema: type[Parsed], table: Mapping[str, Any], place: str) -> Parsed:
    try:
        return schema.model_validate(table)
    except pydantic.ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        faults = [fault.replace("Extra inputs are not permitted", "unknown key") for fault in faults]
        raise SingletrackError(f"{place}: {'; '.join(faults[:3])}") from None
