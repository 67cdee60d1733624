"""What the requests and answers of several routes have in common."""

from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")

Limit = Annotated[int, Query(ge=1, le=500, description="The most items to return.")]
Before = Annotated[int | None, Query(ge=0, le=2**53, description="The `next` of the page before.")]


class Body(BaseModel):
    """A request's JSON. A misspelt key is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Give it as `before` for the following page. Null on the last.")


class Problem(BaseModel):
    detail: str
