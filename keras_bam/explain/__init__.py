"""Why a model decides as it does, and what its texts are about."""
