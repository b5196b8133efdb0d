"""Every setting, with its default. The docstrings are the reference in docs/settings.md."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from brain_daemon.core import expressions
from brain_daemon.settings.values import (
    ANY_CASE,
    NUMBER_AS_TEXT,
    Condition,
    Cron,
    Day,
    Days,
    Dollars,
    Folder,
    InVault,
    Name,
    Names,
    Seconds,
    Zone,
    below_the_log,
    host_names,
    http_url,
    log_name,
    source_location,
    their_field,
)

BUILT_IN_EMBEDDER = "builtin"
BOTS_IN_SCOPE = ("sniper", "delta_sniper")
_NO_JOBS = ("timezone", "off")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


class VaultSettings(Section):
    path: Folder = Path("~/vault")
    """The markdown vault."""
    ignore: list[str] = []
    """Glob patterns of files and folders to leave out. Hidden ones always are."""
    max_note_mb: float = Field(10, gt=0)
    """A larger note is not indexed, and `status` says so."""
    synced: bool = False
    """The vault is in a cloud folder, so the pages in `live/` leave out private items and money."""
    rescan_seconds: Seconds = 120
    """How often the vault is listed again, for changes that the watcher missed."""


class InboxSettings(Section):
    path: Folder = Path("~/Desktop/brain-inbox")
    """The folder to drop files in."""
    settle_seconds: Seconds = 1
    """How long a file must stay unchanged before it is read."""
    max_file_mb: float = Field(50, gt=0)
    """A larger file is set aside."""
    parse_seconds: Seconds = 60
    """The time limit for reading one file."""
    summarise: bool = True
    """Have the language model summarise long captures. Without it they keep an extract."""


class FetchSettings(Section):
    max_mb: float = Field(20, gt=0)
    """The most that one URL may return, after decompression."""
    timeout_seconds: Seconds = 30
    """The time limit for one URL, redirects included."""
    max_redirects: int = Field(5, ge=0)
    """How many redirects are followed."""
    allow_private: bool = False
    """Fetch from local and private addresses."""
    allow_hosts: list[str] = []
    """Host names that may be fetched although their address is local or private."""


class RetrievalSettings(Section):
    mode: Annotated[Literal["hybrid", "keyword"], ANY_CASE] = "hybrid"
    """`keyword` uses no built-in model and downloads nothing."""
    rerank: bool = False
    """Have a third model reread the best hits. It finds more, and takes about half a second."""


class ModelSettings(Section):
    embed: str = Field(BUILT_IN_EMBEDDER, min_length=1)
    """`builtin`, or an Ollama model. A change embeds the vault again in the background."""
    distil: str = Field("qwen3-coder:30b", min_length=1)
    """The Ollama model that summarises captures."""
    reason: str = Field("deepseek-r1:8b", min_length=1)
    """The Ollama model behind verdicts, `ask --answer`, the promotion gate and `adopt`."""
    download: bool = True
    """Download the built-in models when they are missing."""
    embedder_folder: Folder | None = None
    """Read the built-in embedder from this folder."""
    judge_folder: Folder | None = None
    """Read the judge from this folder."""
    reranker_folder: Folder | None = None
    """Read the reranker from this folder."""
    speech_folder: Folder | None = None
    """Transcribe with this Whisper model, in safetensors or in faster-whisper's own form."""
    judge_idle_seconds: Seconds = 120
    """How long an unused judge stays in memory."""


class OllamaSettings(Section):
    enabled: bool = True
    """With `false`, Ollama is never contacted."""
    url: Annotated[str, AfterValidator(http_url)] = "http://127.0.0.1:11434"
    """Where Ollama listens."""
    timeout_seconds: Seconds = 300
    """The time limit for one request. A short one can keep a large model from ever loading."""
    num_ctx: int = Field(8192, ge=2048)
    """The context size, in tokens, that prompts are fitted to."""
    attempts: int = Field(3, ge=1)
    """Tries for a request that fails to connect or gets a server error."""
    cooldown_seconds: Seconds = 30
    """How long Ollama is left alone after three failures in a row."""
    generate_on_battery: bool = False
    """Let background generation run on battery power."""


class ScheduleSettings(Section):
    timezone: Zone | None = None
    """The zone for cron lines and dates. The default is the machine's."""
    rescan: Cron = "30 3 * * *"
    """When every note is read again, whatever its size and time say."""
    maintain: Cron = "45 3 * * *"
    """When `index.db` is checked for damage and cleared of unused vectors."""
    truth_check: Cron = "50 3 * * *"
    """When the sources are read, and the notes are checked against them."""
    route: Cron = "55 3 * * *"
    """When the day's jots are added to the notes that they are about."""
    backfill: Cron = "0 4 * * *"
    """When the whole ledger is reconciled with the vault."""
    resolve: Cron = "0 4 * * *"
    """When forecasts that are due are settled."""
    decay: Cron = "0 4 * * 0"
    """When `live/DECAYED_BELIEFS.md` is written."""
    promote: Cron = "30 4 * * *"
    """When agreeing notes are put through the promotion gate."""
    audit_findings: Cron = "45 4 * * 0"
    """When the findings are put through the gate's checks."""
    audit_trades: Cron = "0 23 * * *"
    """When each bot's whole log is counted and compared with the verdicts."""
    predict: Cron = "0 5 * * 0"
    """When the brain makes its forecasts."""
    exam: Cron = "15 5 * * *"
    """When the exam is sat."""
    canary: Cron = "40 * * * *"
    """When the canary flies, and the stages' counts are reconciled."""
    health: Cron = "45 5 * * *"
    """When a snapshot of the vitals is recorded."""
    backup: Cron = "15 3 * * *"
    """When `events.db` is backed up."""
    briefing: Cron = "0 6 * * *"
    """When `live/NOW.md` is written."""
    tune_dataset: Cron = "0 23 * * *"
    """With `tune.enabled`, when the preference pairs are written."""
    tune_train: Cron = "0 21 * * 0"
    """With `tune.enabled`, when an adapter is trained and compared with its base."""
    drift: Cron = "20 5 * * *"
    """With `drift.enabled`, when the assistant's replies are sampled."""
    skills: Cron = "25 5 * * *"
    """With `skills.enabled`, when the transcripts are searched for procedures."""
    tensions: Cron = "30 5 * * *"
    """With `tensions.enabled`, when decisions are held against other domains' findings."""
    off: Names = []
    """Jobs that run only by hand, such as `["exam", "route"]`."""

    @field_validator("off")
    @classmethod
    def _are_jobs(cls, names: list[str]) -> list[str]:
        jobs = [name.replace("_", "-") for name in cls.model_fields if name not in _NO_JOBS]
        given = [name.strip().lower().replace("_", "-") for name in names]
        if unknown := [name for name in given if name not in jobs]:
            raise ValueError(f"there is no job {unknown[0]!r}. The jobs are: {', '.join(jobs)}")
        return given


class TuneSettings(Section):
    enabled: bool = False
    """Write the pairs each night, and train each week. The commands work without this."""
    base: str | None = Field(None, min_length=1)
    """The Llama, Mistral or Gemma 2 model to tune: a Hugging Face name, or a folder."""
    ollama_base: str | None = Field(None, min_length=1)
    """That same model's name in Ollama. Unset: `tune promote` imports it from `base`."""
    epochs: int = Field(4, ge=1, le=100)
    """How often training goes through the pairs."""
    layers: int = Field(8, ge=1, le=1000)
    """How many of the model's last layers get an adapter."""
    learning_rate: float = Field(3e-4, gt=0, lt=1)
    """The optimiser's step size."""


class DriftSettings(Section):
    enabled: bool = False
    """Sample the assistant's replies each day."""
    baseline_days: int = Field(14, ge=7, le=365)
    """How many sampled days make the baseline."""
    baseline_from: Day | None = None
    """The day on which the baseline starts. Unset: the first that was sampled."""


class SkillSettings(Section):
    enabled: bool = False
    """Draft a skill of each procedure that keeps succeeding."""
    sessions: int = Field(3, ge=2, le=1000)
    """In how many of the assistant's sessions it must have succeeded."""


class TensionSettings(Section):
    enabled: bool = False
    """Look each day for decisions that another domain's findings undercut."""
    most: int = Field(3, ge=1, le=50)
    """How many one scan may propose."""


class TruthSettings(Section):
    auto_apply: bool = False
    """Apply what code establishes from your own calendar, sent messages or bank, without asking."""
    model_checks: int = Field(50, ge=0)
    """How many statements a night may go to the language model."""


class ExamSettings(Section):
    new_questions: int = Field(5, ge=0, le=100)
    """How many are proposed each night."""
    most_questions: int = Field(200, ge=1)
    """Past this many, the oldest of those that entered by themselves make way."""


class BeliefSettings(Section):
    half_life_days: Days = 90
    """How soon evidence loses half its weight, in a domain with no half-life of its own."""
    cluster_threshold: float | None = Field(None, gt=0, le=1)
    """The cosine from which claims may cluster. Unset: 0.85 for nomic-embed-text, else 0.65."""
    contradictions: bool = True
    """Look for claims that contradict each new one."""


class LogSettings(Section):
    level: Annotated[Literal["debug", "info", "warning", "error"], ANY_CASE] = "info"
    """The least severe message that is logged."""
    max_mb: float = Field(10, gt=0)
    """The size at which `logs/brain.log` rotates."""
    keep: int = Field(5, ge=1)
    """How many rotated files are kept."""


class EventSettings(Section):
    policy: Annotated[Literal["strict", "sanitize", "off"], ANY_CASE] = "sanitize"
    """An event with a secret is refused, or redacted. With `off`, only its size is checked."""
    trace_days: Days = Field(90, le=36_500)
    """How long a record of what an agent was shown is kept."""
    most_traces: int = Field(100_000, ge=1, le=10**9)
    """How many such records are kept at most."""


class AgentSettings(Section):
    result_chars: int = Field(20_000, ge=4000)
    """The most that one MCP tool's result may hold."""
    events_per_minute: int = Field(6000, ge=1)
    """How many events and proposals all agents together may send in a minute. More are refused."""
    warm_minutes: Seconds = 30
    """How long each hook keeps the judge in memory."""
    on_relapse: Literal["ask", "warn", "deny"] = "ask"
    """What happens to an edit, command or plan that brings back a killed belief."""
    transcripts: Folder | None = None
    """Where drift and skills read transcripts. Unset: Claude Code's own `projects` folder."""


class PrivacySettings(Section):
    folders: InVault = []
    """Folders of the vault whose notes are all private."""


class MirrorSettings(Section):
    path: Folder | None = None
    """A second vault, to copy `folders` into."""
    folders: InVault = []
    """The folders of the vault to copy."""
    money: bool = False
    """Leave sums of money in the copies."""


class NotifySettings(Section):
    desktop: bool = True
    """Show notifications, with `osascript` on macOS and `notify-send` on Linux."""
    command: list[str] = []
    """A program to run for each one as well. It gets the title and the text as two more words."""


class WebSettings(Section):
    enabled: bool = True
    """Serve the dashboard, on loopback."""
    port: int = Field(7437, ge=0, le=65535)
    """Its port. If that is taken, or 0, any free one is used."""
    hosts: Annotated[Names, AfterValidator(host_names)] = []
    """More names that it answers to, behind a proxy such as `tailscale serve`."""


class WatchdogSettings(Section):
    restart: bool = True
    """Restart the service when the daemon is dead or stuck, three times an hour at most."""
    daily_note: bool = True
    """Keep one line in Obsidian's daily note."""


class BackupSettings(Section):
    path: Folder | None = None
    """Where the nightly backups go; best on another drive. Unset: `backups/` in the home."""
    keep_days: int = Field(7, ge=1)
    """For how many days each day's last backup is kept."""
    keep_weeks: int = Field(4, ge=0)
    """And each week's."""
    keep_months: int = Field(3, ge=0)
    """And each month's."""


class OversightSettings(Section):
    veto_cap: Dollars = 5
    """The largest stake that a live verdict may be given on, for a bot with no cap of its own."""
    check_seconds: Seconds = Field(1.5, le=300)
    """How long `check_trade` may deliberate, when the call does not say."""
    warm_minutes: float = Field(20, ge=0, allow_inf_nan=False)
    """How long a trade that needed the judge keeps it in memory, for the next one."""
    audit_seconds: Seconds = 30
    """How often the end of each log is compared with the verdicts."""


class BotSettings(Section):
    log: Annotated[str, AfterValidator(log_name)]
    """The bot's trade log, one JSON object a line: a path, or `user@host:path`."""
    fields: dict[str, Annotated[str, NUMBER_AS_TEXT, AfterValidator(their_field)]] = {}
    """Our field names, each with the bot's name for it or an expression."""
    key: Names = []
    """The fields that together name a trade, in place of `id`."""
    join: Names = []
    """The fields in which an exit equals its entry. It closes the oldest such open trade."""
    exit_when: Condition | None = None
    """With `join`, which lines are exits. Unset: those that have `pnl` or `won`."""
    skip_when: Condition | None = None
    """Which lines are no trades at all, such as heartbeats."""
    outcome_fields: Names = []
    """More fields that tell how a trade ended, which no verdict may see."""
    rotated: Annotated[str, AfterValidator(below_the_log)] | None = None
    """A pattern for rotated logs with unusual names, such as `archive/*.jsonl`."""
    ssh_options: list[str] = []
    """Words for ssh's command line, such as `["-p", "2222"]`."""
    timezone: Zone | None = None
    """The zone of a `ts` that names none. Unset: the brain's own."""
    deadline_seconds: Seconds = Field(30, le=1e9)
    """How long after a trade's `ts` a verdict is still in time."""
    quiet_minutes: Seconds = 360
    """How long the log may stay unwritten before the bot counts as quiet."""
    veto_cap: Dollars | None = None
    """This bot's own `oversight.veto_cap`."""
    in_scope: bool | None = None
    """Whether its verdicts may ever be live. Unset: only for `sniper` and `delta_sniper`."""

    @model_validator(mode="after")
    def _exits_can_be_told(self) -> Self:
        named = (
            name for theirs in self.fields.values() for name in expressions.fields_named(theirs)
        )
        if self.join and not self.exit_when and any(name.startswith("entry.") for name in named):
            raise ValueError("a mapping that uses `entry.` needs `exit_when`, to tell the exits")
        return self


class SourceSettings(Section):
    kind: Annotated[Name, ANY_CASE]
    """Its reader: `mail`, `imap`, `calendar`, `whatsapp` and so on, or a plug-in's."""
    location: Annotated[str, AfterValidator(source_location)]
    """A file, a folder or a URL."""
    every_minutes: float = Field(30, ge=1, le=525_600)
    """How often it is read."""
    private: bool | None = None
    """Whether its events are private. Unset: the personal kinds are."""
    distil: bool | list[str] = False
    """Make a note in `learning/` of each item, or of those with one of these words in them."""
    domain: Name | None = None
    """The folder under `learning/` for those notes. Unset: by their keywords."""
    quiet_days: Days | None = Field(None, le=36_500)
    """It is out of date once its newest item is this old. Unset: by its kind."""
    options: dict[str, JsonValue] = {}
    """What its kind takes, such as `me` or `date_order`."""


class DomainSettings(Section):
    keywords: list[str] = []
    """Words that file a capture under `learning/NAME/`."""
    half_life_days: Days | None = None
    """How soon this domain's evidence loses half its weight."""


class Settings(Section):
    vault: VaultSettings = VaultSettings()
    inbox: InboxSettings = InboxSettings()
    fetch: FetchSettings = FetchSettings()
    retrieval: RetrievalSettings = RetrievalSettings()
    models: ModelSettings = ModelSettings()
    ollama: OllamaSettings = OllamaSettings()
    beliefs: BeliefSettings = BeliefSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    log: LogSettings = LogSettings()
    events: EventSettings = EventSettings()
    agents: AgentSettings = AgentSettings()
    privacy: PrivacySettings = PrivacySettings()
    mirror: MirrorSettings = MirrorSettings()
    notify: NotifySettings = NotifySettings()
    web: WebSettings = WebSettings()
    watchdog: WatchdogSettings = WatchdogSettings()
    backup: BackupSettings = BackupSettings()
    truth: TruthSettings = TruthSettings()
    exam: ExamSettings = ExamSettings()
    oversight: OversightSettings = OversightSettings()
    tune: TuneSettings = TuneSettings()
    drift: DriftSettings = DriftSettings()
    skills: SkillSettings = SkillSettings()
    tensions: TensionSettings = TensionSettings()
    bots: dict[Name, BotSettings] = {}
    sources: dict[Name, SourceSettings] = {}
    domains: dict[Name, DomainSettings] = {}

    @property
    def own_names(self) -> set[str]:
        """What the sources call the owner."""
        given = [source.options.get("me", []) for source in self.sources.values()]
        return {"me"} | {
            str(name).casefold() for me in given for name in (me if isinstance(me, list) else [me])
        }

    @property
    def domain_keywords(self) -> dict[str, list[str]]:
        built_in = {name: listed.split(", ") for name, listed in _BUILT_IN_DOMAINS.items()}
        named = (item for item in self.domains.items() if "keywords" in item[1].model_fields_set)
        return built_in | {name: domain.keywords for name, domain in named}

    @property
    def half_lives(self) -> dict[str, float]:
        own = {name.casefold(): domain.half_life_days for name, domain in self.domains.items()}
        return _BUILT_IN_HALF_LIVES | {name: days for name, days in own.items() if days}


_BUILT_IN_HALF_LIVES: dict[str, float] = {
    "polymarket": 14,
    "crypto": 30,
    "stocks": 60,
    "business": 180,
    "security": 365,
}
_BUILT_IN_DOMAINS = {
    "polymarket": "polymarket, kalshi, prediction market, clob",
    "crypto": "bitcoin, btc, ethereum, eth, solana, crypto, stablecoin, defi, blockchain, binance",
    "stocks": "stock market, stocks, equities, nasdaq, dividend, etf, shareholder, s&p",
    "business": "customer, invoice, revenue, churn, sales, startup, subscriber, saas, referral",
    "security": "vulnerability, cve, malware, phishing, ransomware, attacker, firewall, 2fa",
}
