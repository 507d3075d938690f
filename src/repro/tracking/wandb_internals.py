"""Every use of a private part of the W&B client. If a release renames one, logging goes on."""

import logging
from typing import Any

log = logging.getLogger(__name__)


def has_stored_key(base_url: str) -> bool:
    """Whether `wandb login` has stored an API key for this server in the netrc file.

    The client has no public way to ask this without prompting or contacting the server.
    """
    try:
        from wandb.sdk.lib.wbauth import read_netrc_auth

        return bool(read_netrc_auth(host=base_url))
    except (ImportError, TypeError):
        log.warning(
            "The key stored by `wandb login` cannot be read with this version of wandb. To log "
            "online, set WANDB_API_KEY."
        )
        return False


def disable_system_metrics(settings: Any) -> None:
    """Turn off the sampling of CPU, GPU and memory use in a `wandb.Settings`."""
    if hasattr(settings, "x_disable_stats"):
        settings.x_disable_stats = True
