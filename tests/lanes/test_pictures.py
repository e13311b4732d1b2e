"""Pictures for the model, and files for the card."""

import base64
import io
import random
import re
from dataclasses import replace

import pytest
from PIL import Image

from bot.demo.model import Use, steps
from supervisor.round import pictures
from supervisor.round.attach_tool import LARGEST_FILE, MOST_FILES
from supervisor.round.pictures import PictureAllowance
from supervisor.system.file_store import FileStore
from tests.lanes.accounts import KEYED
from tests.lanes.agent import SECRET, Agent
from tests.lanes.seen_pictures import pictures_in
from tests.pictures import picture
from tests.proof.projects import need

pytestmark = pytest.mark.slow

RED, BLUE = (255, 0, 0), (0, 0, 255)


async def shown(agent, tool, **arguments):
    result = await agent.tools[tool].call(arguments)
    assert not result.failed, result.text
    [image] = result.images
    opened = Image.open(io.BytesIO(base64.b64decode(image.data)))
    assert image.media_type == opened.get_format_mimetype() and len(image.data) < 1_100_000
    return opened, result.text


@pytest.mark.parametrize("account", KEYED)
async def test_the_tasks_picture_and_one_that_is_read_reach_the_model(account, lane, model, talk, agent, tree, home):
    (tree / "logo.png").write_bytes(picture(colour="blue"))
    photo = await pictures.fit(home, picture(colour="red"))
    model.script = steps(Use("Read", file_path="logo.png"))
    await lane.converse(replace(talk.conversation(images=(photo.image,)), tools=(agent.tools["Read"],)))
    first, second = ([each.getpixel((0, 0))[:3] for each in pictures_in(turn.body)] for turn in model.requests)
    assert (first, second) == ([RED], [RED, BLUE])
    assert "Fix the bug." in model.requests[0].prompt and "40×30" in model.requests[1].results[0]


@pytest.mark.parametrize("kind", ["JPEG", "GIF", "WEBP", "BMP"])
async def test_a_picture_is_known_by_its_content(agent, tree, kind):
    (tree / "picture.txt").write_bytes(picture(kind=kind))
    opened, text = await shown(agent, "Read", file_path="picture.txt", limit=1)
    assert opened.size == (40, 30) and kind in text


async def test_a_large_photo_is_turned_upright_and_made_small(agent, tree):
    turned = Image.Exif()
    turned[0x112] = 6
    Image.frombytes("L", (2400, 1200), random.Random(0).randbytes(2400 * 1200)).save(tree / "a.jpg", exif=turned)
    opened, _ = await shown(agent, "Read", file_path="a.jpg")
    assert opened.width < opened.height <= 2000


async def test_a_damaged_picture_and_one_too_many_are_refused(agent, tree):
    (tree / "a.png").write_bytes(picture())
    (tree / "cut.png").write_bytes(picture()[:50])
    assert "no picture" in await agent.fails("Read", file_path="cut.png")
    agent.calls.allowance = PictureAllowance(1, 10**6)
    await agent.does("Read", file_path="a.png")
    assert "no room" in await agent.fails("Read", file_path="a.png")


@pytest.mark.external
async def test_a_screenshot_is_of_a_phones_width_and_waits_for_scripts(agent, tree, workspace):
    need("chromium")
    paint = "fetch('README.md').then(() => document.body.style.background = innerWidth == 390 ? 'blue' : 'red'); nope()"
    (tree / "index.html").write_text(
        f'<meta name="viewport" content="width=device-width"><body><script>{paint}</script>'
    )
    await agent.serves()
    opened, text = await shown(agent, "Screenshot", url="localhost:8000")
    assert (opened.size, opened.getpixel((200, 400))) == ((390, 844), BLUE) and "nope is not defined" in text
    await agent.does("Attach", file_path=re.search(r"/tmp/\S+png", text)[0])
    assert agent.attached[0].file.picture


# As a framework does on a slow machine: it works in slices after each answer, with no request under way.
SLOW_TO_DRAW = """<body><script>
const worked = () => { for (const end = performance.now() + 1000; performance.now() < end; ); };
const step = () => fetch('README.md').then(answer => answer.text()).then(worked);
step().then(step).then(() => document.body.style.background = 'blue');
</script>"""


@pytest.mark.external
async def test_a_screenshot_waits_while_the_pages_scripts_are_at_work(agent, tree):
    need("chromium")
    (tree / "index.html").write_text(SLOW_TO_DRAW)
    await agent.serves()
    opened, _ = await shown(agent, "Screenshot", url="localhost:8000")
    assert opened.getpixel((200, 400)) == BLUE


@pytest.mark.parametrize(
    "url", ["https://example.com", "file:///etc/passwd", "http://localhost@example.com", "http://["]
)
async def test_only_the_loopback_can_be_pictured(agent, url):
    assert "Give an address" in await agent.fails("Screenshot", url=url)


async def test_a_screenshot_of_nothing_says_how_to_serve(agent):
    assert "run_in_background" in await agent.fails("Screenshot", url="http://localhost:8000/")


async def test_an_attached_file_is_kept_as_it_was_with_secrets_masked(agent, home):
    await agent.does("Write", file_path="/tmp/my report.txt", content=f"key {SECRET}")
    await agent.does("Attach", file_path="/tmp/my report.txt", caption=f"With\n{SECRET}")
    await agent.does("Write", file_path="/tmp/my report.txt", content="later")
    [attached] = agent.attached
    assert (attached.file.name, attached.caption, attached.file.picture) == ("my_report.txt", "With [secret]", False)
    assert FileStore(home).read(attached.file) == b"key [secret]"


async def test_what_may_not_be_attached(agent, tree, tmp_path):
    (canary := tmp_path / "canary").write_text("the host's")
    files = {".env": b"A=1", "empty": b"", "large": bytes(LARGEST_FILE + 1), "wide": SECRET.encode("utf-16")}
    for name, content in files.items():
        (tree / name).write_bytes(content)
    for name, target in {"to-host": canary, "to-env": ".env", "to-proc": "/proc/1/environ"}.items():
        (tree / name).symlink_to(target)
    agent.forbidden = {"README.md"}
    refusals = {"to-env": "secrets", ".env": "secrets", "wide": "secret", "to-proc": "Only a file in", "src": "folder"}
    refusals |= {"empty": "empty", "large": "over 10 MB", "README.md": "Not allowed", "to-host": ""}
    for path, why in refusals.items():
        assert why in await agent.fails("Attach", file_path=path), path
    assert not agent.attached


async def test_only_files_of_earlier_rounds_give_way(agent, tree, workspace):
    await agent.does("Attach", file_path="README.md")
    later, names = Agent(workspace, (replace(agent.attached[0], earlier=True),)), list(map(str, range(MOST_FILES)))
    for name in (*names, names[-1]):
        (tree / name).write_text(name)
        await later.does("Attach", file_path=name)
    assert "the most" in await later.fails("Attach", file_path="README.md")
    assert [each.file.name for each in later.attached] == names
