"""Imports aiogram so that each of its types gets a validator only when it is first used.

Left alone, aiogram builds all of them as it is imported, which takes seconds and over 100 MB. We use about twenty.
This works only if nothing has imported aiogram yet, and is harmless otherwise.
"""

from unittest import mock

from pydantic import BaseModel

with mock.patch.object(BaseModel, "model_rebuild"), mock.patch.dict(BaseModel.model_config, defer_build=True):
    from aiogram import methods, types
    from aiogram.client.default import Default
    from aiogram.methods.base import Response

# The types name each other in strings, which a later build looks up here.
_NAMES = {**vars(types), "Default": Default}
for _model in (*vars(types).values(), *vars(methods).values(), Response):
    if isinstance(_model, type) and issubclass(_model, BaseModel):
        _model.__pydantic_parent_namespace__ = _NAMES

# These are slow to build, and the first reply must not wait for them.
for _model in (types.Message, types.Update, methods.SendMessage, methods.EditMessageText):
    _model.model_rebuild()
