"""The little of a model that the page's first view needs. Reading it skips the tables and forests, which are most."""

from pydantic import AliasPath, BaseModel, Field

from hallwatch.floorplan.schema import Floorplan


class Outline(BaseModel):
    floorplan: Floorplan
    events: int
    days: float
    learned: float = Field(validation_alias=AliasPath("detectors", "learned"))
