from clawban.adapters.setup_types import SetupRequest, SetupResult
from clawban.core.errors import ClawbanError, Code


def set_up(request: SetupRequest) -> SetupResult:
    if request.order_by_update:
        raise ClawbanError(
            Code.USAGE, "The local board always goes by position.", "Leave out --order."
        )
    return SetupResult({}, request.stages, order="from the top of the backlog; new ones go last")
