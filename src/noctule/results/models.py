"""The models that have answered in a results folder, kept so that they can be loaded again."""

import hashlib
import json
import sqlite3
from typing import TYPE_CHECKING

from noctule.errors import NoctuleError
from noctule.results.records import ModelCard
from noctule.taxonomy import BAT, NOISE, species_key

if TYPE_CHECKING:
    from noctule.model.classifier import Model

_FIRST_STARTER = "European starter"
_FILES_KEPT = 20
"""Learning makes many models of some megabytes each, so only the latest can be loaded again."""


def cards(database: sqlite3.Connection, where: str = "1") -> list[ModelCard]:
    """The models that meet an SQL condition, latest first."""
    rows = database.execute(
        f"""SELECT digest, name, region, taxa, summary, encoder, precision FROM models
        WHERE {where} ORDER BY rowid DESC"""
    )
    return [
        ModelCard(digest, name, region, tuple(json.loads(taxa)), *rest)
        for digest, name, region, taxa, *rest in rows
    ]


def save(database: sqlite3.Connection, card: ModelCard, model: Model | None = None) -> None:
    """Within a transaction, make this the latest model. With ``model``, keep its file too."""
    file = species = None
    if model is not None:
        content, species = model.file.to_bytes(), json.dumps(model.species)
        file = hashlib.sha256(content).hexdigest()
        database.execute("INSERT OR IGNORE INTO model_files VALUES (?, ?)", (file, content))
    described = (card.digest, card.name, card.region, json.dumps(card.taxa), card.summary)
    database.execute(
        """REPLACE INTO models (digest, name, region, taxa, summary, encoder, precision, file,
            species) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (*described, card.encoder, card.precision, file, species),
    )
    database.execute(
        f"""DELETE FROM model_files WHERE sha256 NOT IN (
            SELECT file FROM models WHERE file NOT NULL ORDER BY rowid DESC LIMIT {_FILES_KEPT})"""
    )


def load(database: sqlite3.Connection, card: ModelCard) -> Model:
    """The model that a card describes, with the species and precision that it had."""
    from noctule.model.card import ModelFile
    from noctule.model.classifier import Model, load_model

    stored = database.execute(
        "SELECT content, species FROM models JOIN model_files ON file = sha256 WHERE digest = ?",
        (card.digest,),
    ).fetchone()
    if stored:
        return Model(ModelFile.from_bytes(stored[0]), tuple(json.loads(stored[1])), card.precision)
    if card.name == _FIRST_STARTER:  # Format 1 kept no model. Today's starter stands in.
        starter = load_model()
        known = {species_key(name) for name in named_species(card)}
        kept = [name for name in starter.species if species_key(name) in known]
        return load_model(starter, kept if ", narrowed to" in card.summary else None)
    raise NoctuleError(
        f"These results came from the model “{card.name}”, and hold no copy of it. Classify "
        "once with --model FILE and any --species, which are then remembered; or change to the "
        "starter model with --forget model."
    )


def named_species(card: ModelCard) -> list[str]:
    """The species that a model could name, after any narrowing."""
    return [name for name in card.taxa if name not in (BAT.name, NOISE.name)]
