"""When maintenance runs: the `maintenance` section of the user's config. Nothing here imports Prefect."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import model_validator
from tzlocal import get_localzone_name

from hexacore.models.base import Strict, problem
from hexacore.models.errors import HexaCoreError, explain
from hexacore.workspace.user_env import user_setting

_DEFAULT_CRON = "0 3 * * *"
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)")


@dataclass(frozen=True)
class Schedule:
    cron: str
    timezone: str

    def next_after(self, moment: float) -> float:
        return next(CronSim(self.cron, datetime.fromtimestamp(moment, ZoneInfo(self.timezone)))).timestamp()


class _ScheduleSettings(Strict):
    enabled: bool = True
    time: str | None = None
    cron: str | None = None
    timezone: str | None = None

    @classmethod
    def normalise(cls, data: Any) -> Any:
        """Accept `maintenance: off`, and a time or a cron expression by itself."""
        if isinstance(data, dict):
            texts = ("time", "cron", "timezone")
            return {
                key: str(value).strip() if key in texts and value is not None else value
                for key, value in data.items()
            }
        text = str(data).strip()
        return {"time" if ":" in text else "cron" if " " in text else "enabled": text}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.time and self.cron:
            raise problem("give either time or cron.", "cron")
        if self.time and not _TIME.fullmatch(self.time):
            raise problem(f"{self.time!r} is not a time of day; write it as 03:00 or 22:30.", "time")
        if self.cron and not _is_cron(self.cron):
            raise problem(
                f"{self.cron!r} is not a cron expression; write five fields, as in 0 3 * * *.", "cron"
            )
        if self.timezone and not _is_zone(self.timezone):
            raise problem(f"{self.timezone!r} is not a time zone; write it as Europe/Madrid.", "timezone")
        return self


def read_schedule() -> tuple[Schedule | None, str | None]:
    """Return the schedule (None if off), and any mistake in the config, after which the default holds."""
    settings, mistake = _ScheduleSettings(), None
    try:
        settings = user_setting("maintenance", _ScheduleSettings) or settings
    except (HexaCoreError, OSError) as error:
        mistake = f"{explain(error)} Until that is mended, maintenance runs at 03:00."
    if time := _TIME.fullmatch(settings.time or ""):
        cron = f"{int(time[2])} {int(time[1])} * * *"
    else:
        cron = " ".join((settings.cron or _DEFAULT_CRON).split())
    return Schedule(cron, settings.timezone or _local_zone()) if settings.enabled else None, mistake


def describe_schedule() -> str:
    schedule, mistake = read_schedule()
    return mistake or (f"{schedule.cron} ({schedule.timezone})" if schedule else "off")


def _local_zone() -> str:
    local = datetime.now().astimezone()
    with suppress(LookupError, ValueError, OSError):
        name = get_localzone_name()
        if name and local.astimezone(ZoneInfo(name)).utcoffset() == local.utcoffset():
            return name
    # A zone without a name, as with TZ=CET-1. These have the sign reversed.
    hours = -round((local.utcoffset() or timedelta()) / timedelta(hours=1))
    return f"Etc/GMT{hours:+}" if hours else "UTC"


def _is_zone(name: str) -> bool:
    with suppress(LookupError, ValueError, OSError):
        return bool(ZoneInfo(name))
    return False


def _is_cron(cron: str) -> bool:
    with suppress(CronSimError, StopIteration):
        return len(cron.split()) == 5 and bool(next(CronSim(cron, datetime.now())))
    return False
