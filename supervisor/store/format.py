"""The stored name of every stored type and field. A class or a field may be renamed; a name in quotes here may not.

The other stored names are the columns in migrations/, the values of the model's enums, and those of flows and steps.
"""

from supervisor.model import events
from supervisor.model.attachment import AgentFile
from supervisor.model.attempt import Attempt, Landing, Patch, TrustedBase
from supervisor.model.batch import Misfit, Placed, Stack, Stacking
from supervisor.model.challenge import Challenge, Objection
from supervisor.model.contest import Contest, Disagreement, Fallback
from supervisor.model.dependency import NewDependency
from supervisor.model.goal import Goal, GoalPart
from supervisor.model.lane import LaneState, Meter, Trouble
from supervisor.model.memory import GuideSummary, Memory
from supervisor.model.owner_message import OwnerMessage, Recording, TextPiece
from supervisor.model.owners_work import OwnersWork
from supervisor.model.pages import PageChange, PageComparison
from supervisor.model.preferences import Focus, Preferences, TopUp
from supervisor.model.project import Grants, Project, Prototype, Team
from supervisor.model.proof import (
    Baseline,
    ChangedLines,
    Checks,
    ExampleFile,
    Expectation,
    Finding,
    OwnTests,
    PartBaseline,
    ProjectPart,
    Proof,
    RuntimeVersion,
    Service,
    Tally,
)
from supervisor.model.pull import PullState, Revision
from supervisor.model.push import Push, PushNews
from supervisor.model.reason import Reason
from supervisor.model.role_model import RoleModel
from supervisor.model.round import LoggedCall, Round, StartingPoint, Trail
from supervisor.model.shift import BlockedCall, Brief, Fact, LaneUsage, Schedule, Search, SharedNote, Shift, Span
from supervisor.model.signal import Citation, Signal
from supervisor.model.stored_file import StoredFile
from supervisor.model.system import Fault, Sample, SystemReport
from supervisor.model.task import IssueLink, Note, Proposal, PullLink, RecurringTask, Subject, Task
from supervisor.model.trial import LeftOut, RecipeTrial, Replayed
from supervisor.model.usage import Window
from supervisor.store.codec import Codec, stored

_PART = (
    "setup test e2e lint typecheck junit name folder languages prepare build migrations runtimes env examples services "
    "guessed serve pages setup_cleared"
)

CODEC = Codec(
    stored(
        Preferences,
        "owner_id timezone rules models mode reserve dollars top_ups schedule armed_at snoozed_until single_shifts "
        "interests focus pair status_message note_for refusal",
    ),
    stored(RoleModel, "role lane model effort"),
    stored(TopUp, "at dollars"),
    stored(Schedule, "start end brief days"),
    stored(Span, "starts_at ends_at brief_at"),
    stored(Focus, "text project_id since"),
    stored(Project, "id name path url github branch built_in prototype found grants trusted baseline problem removed"),
    stored(Prototype, "interest idea shelved stalls passing measured created_at"),
    stored(Checks, f"{_PART} network hosts downloads_only protected minutes other_parts sources remarks"),
    stored(ProjectPart, _PART),
    stored(RuntimeVersion, "name version"),
    stored(Service, "kind version user password database port"),
    stored(ExampleFile, "source target"),
    stored(Grants, "checks autonomy lanes landing blocked challenge escalate workers recipe kept offered rules"),
    stored(Memory, "id project_id origin text task_id"),
    stored(GuideSummary, "named always scoped skills faults fault_count"),
    stored(Baseline, "tally failing parts red_checks left_out", why_no_results="blind"),
    stored(PartBaseline, "name tally files loaded works error has_command is_set_up"),
    stored(NewDependency, "name version released direct"),
    stored(Tally, "passed failed skipped flaky"),
    stored(Team, "id project_id name coders approve_plans own_issues_since roles removed"),
    stored(
        Task,
        "id project_id goal rules flow step source fingerprint priority parent_id team_id signal issue pull lanes "
        "place guess start "
        "attempt loops losses steered cause held cleaned escalated_at created_at ended_at",
        preapproved="standing",
        card_due="news",
        fallback="fallback",
        contest="contest",
    ),
    stored(OwnersWork, "branch uncommitted commit trusted patch untracked unlisted taken pending"),
    stored(Goal, "parts"),
    stored(GoalPart, "text quoted_from file"),
    stored(StoredFile, "name key size media_type"),
    stored(
        OwnerMessage,
        "id message_ids pieces parts recordings forwarded written_in_a_file project reply_to said_at handling task_id "
        "step",
    ),
    stored(TextPiece, "message_id text separator"),
    stored(Recording, "file_id name forwarded"),
    stored(Signal, "kind rung fingerprint citation title goal subject doubtful"),
    stored(Citation, "path line quote"),
    stored(IssueLink, "number url label note_id"),
    stored(
        PullLink,
        "branch commits head draft drafted_at number url closed published place proved base pushed_at remark state "
        "warned revision answered asked",
    ),
    stored(PullState, "ci checks blocked comments approvals"),
    stored(Revision, "task_id keys red comments sent_at"),
    stored(Push, "project_id after agreed"),
    stored(PushNews, "project_id target tip count theirs their_count is_new left_behind"),
    stored(events.CreateLabels, "team_id"),
    stored(
        Attempt,
        "title summary not_done before_you_deploy changed_tests "
        "id base head patch proof landing words plan idea diagnosis disclosure remedy trial lane step unfinished "
        "attached "
        "declared max_files max_lines feedback disclosed manifests allowed unsaved unignored left_out filtered",
        effort="effort",
        trusted_base="footing",
        earlier_ideas="earlier",
        challenge="challenge",
        review="review",
    ),
    stored(Challenge, "objections obstacle unfounded"),
    stored(Objection, "path source tests failure run_on regression severity claim quote dispute fixed joined"),
    stored(Fallback, "attempt step"),
    stored(Contest, "stage others made owed asked waits cut_short disagreement"),
    stored(Disagreement, "test failure passes_on fails_on"),
    stored(RecipeTrial, "present passed_before distinct_before recipe replayed objection"),
    stored(Replayed, "baseline noticed left_out registries"),
    stored(LeftOut, "file tests"),
    stored(TrustedBase, "commit manifests"),
    stored(Patch, "paths files added removed excerpt"),
    stored(AgentFile, "file caption earlier"),
    stored(PageComparison, "same changes unanswered not_compared no_pictures server_output"),
    stored(PageChange, "page before after broken withdrawn excerpt picture uses_other_hosts"),
    stored(
        Proof,
        "verdict head findings before after dependencies feedback lines expectations notes pages own_tests "
        "passed_checks",
    ),
    stored(OwnTests, "proving passing excused"),
    stored(Stacking, "id project_id wanted with_proof asked_at stack"),
    stored(Stack, "base placed misfits before after"),
    stored(Placed, "task_id head commit"),
    stored(Misfit, "task_id head why names"),
    stored(ChangedLines, "ran total untested unknown by_new_tests"),
    stored(Expectation, "test old new"),
    stored(Finding, "text names"),
    stored(Landing, "commit branch reproved obstacle halfway reverted_by after_undo url remark"),
    stored(Proposal, "id task_id subject created_at shown batched answer note answered_at"),
    stored(Subject, "asking head text detail options then"),
    stored(Note, "id task_id at author text"),
    stored(RecurringTask, "id project_id goal days every queued_at task_id"),
    stored(
        Round,
        "id task_id attempt_id step lane worker landing shift_id started_at deadline allowance dollars stopping "
        "model effort ended_at outcome verdict",
    ),
    stored(LoggedCall, "id round_id at tool subject refusal"),
    stored(Trail, start="work"),
    stored(StartingPoint, "base head manifests", trusted_base="footing"),
    stored(
        Shift,
        "id occasion slot starts_at ends_at brief_at seeks_work stopped missed week_at_start search brief "
        "closed_at read listed only",
    ),
    stored(Search, "visited queued repeats facts more remarks"),
    stored(Fact, "project place title doubtful"),
    stored(
        Brief,
        "older landed rounds left blocked blocked_count lanes next_shift discussion system tasks holding_up",
        proposed_memories="proposed_memories",
        new_cards="news",
    ),
    stored(Reason, "why about detail until"),
    stored(BlockedCall, "task_id subject refusal"),
    stored(LaneUsage, "name five_hour week week_added dollars overshot took_the_morning"),
    stored(Window, "used resets_at"),
    stored(SharedNote, "id at author task_id kind text"),
    stored(SystemReport, "sample failing days_until_full faults"),
    stored(Sample, "id at disk memory load watched"),
    stored(Fault, "id name detail since remedied reported ended_at"),
    stored(LaneState, "id name five_hour week trouble"),
    stored(Meter, "window per_round counted opened_at dollars capacity"),
    stored(Trouble, "ending cause at until strikes"),
    stored(events.Reply, "payload"),
    stored(events.Notice, "text warning"),
    stored(events.ProjectExamined, "project_id baseline downloads download_size unavailable guides"),
    stored(events.Card, "task_id edit"),
    stored(events.Answered, "task_id obstacle"),
    stored(events.EveningDoubts, "reading_ids"),
    stored(events.MoreCards, "count"),
    stored(events.Diff, "task_id"),
    stored(events.BranchMade, "task_id branch"),
    stored(events.ServerFailed, "project_id why"),
    stored(events.BriefReady, "shift_id"),
    stored(events.Paused),
    stored(events.Status),
    stored(events.Stats),
    stored(events.Health, "vitals"),
    stored(events.Vital, "fine text"),
    stored(events.Cleaning, "tasks caches size done"),
    stored(events.Files, "task_id"),
    stored(events.Archive, "project_id"),
    stored(events.Repositories, "names"),
    stored(events.Patrolled, "report"),
    stored(events.BatchLanded, "task_ids"),
    stored(events.Undo, "task_id"),
    stored(events.TryOut, "task_id head"),
    stored(events.Checkup),
    stored(events.Clean, "confirmed"),
    stored(events.Review, "task_id"),
    stored(events.ListRepositories),
    stored(events.DeleteLabels, "team_id"),
    stored(events.Patrol),
    stored(events.TryModel, "choice before"),
    stored(events.RunRemedy, "name approved"),
)

# The `kind` of a row in each of the two queues.
EVENTS = {
    "Reply": events.Reply,
    "Notice": events.Notice,
    "ProjectNews": events.ProjectExamined,
    "Card": events.Card,
    "Answered": events.Answered,
    "EveningDoubts": events.EveningDoubts,
    "MoreCards": events.MoreCards,
    "Diff": events.Diff,
    "BranchMade": events.BranchMade,
    "ServerFailed": events.ServerFailed,
    "BriefReady": events.BriefReady,
    "Paused": events.Paused,
    "Status": events.Status,
    "Stats": events.Stats,
    "Health": events.Health,
    "Cleaning": events.Cleaning,
    "Files": events.Files,
    "Archive": events.Archive,
    "Repositories": events.Repositories,
    "Patrolled": events.Patrolled,
    "BatchLanded": events.BatchLanded,
    "PushNews": PushNews,
}
JOBS = {
    "Undo": events.Undo,
    "Push": Push,
    "CreateLabels": events.CreateLabels,
    "TryOut": events.TryOut,
    "Checkup": events.Checkup,
    "Clean": events.Clean,
    "Review": events.Review,
    "ListRepositories": events.ListRepositories,
    "DeleteLabels": events.DeleteLabels,
    "Patrol": events.Patrol,
    "TryModel": events.TryModel,
    "RunRemedy": events.RunRemedy,
}
