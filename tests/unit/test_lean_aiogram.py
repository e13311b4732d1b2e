import subprocess
import sys

import pytest

# In a process of its own, since this one may have imported aiogram already.
UNUSED_TYPES_STAY_UNBUILT_AND_STILL_WORK = """
import bot.app
from aiogram import methods, types
from pydantic import BaseModel

models = [each for each in (*vars(types).values(), *vars(methods).values()) if hasattr(each, "model_fields")]
built = [model for model in models if model.__pydantic_complete__]
assert types.Update in built and len(built) < 20 < len(models), len(built)

poll = methods.SendPoll(chat_id=1, question="Why?", options=[{"text": "So"}])
assert isinstance(poll.options[0], types.InputPollOption) and poll.model_dump()["options"][0]["text"] == "So"
user = {"id": 1, "is_bot": False, "first_name": "A"}
press = types.CallbackQuery.model_validate({"id": "1", "chat_instance": "1", "from": user})
assert press.from_user.model_dump()["first_name"] == "A"


class Ours(BaseModel):
    number: "int"


assert Ours.__pydantic_complete__ and Ours.model_rebuild(force=True) is True
"""


@pytest.mark.slow
def test_the_bot_builds_only_the_telegram_types_that_it_uses():
    subprocess.run([sys.executable, "-c", UNUSED_TYPES_STAY_UNBUILT_AND_STILL_WORK], check=True)
