"""Put one exam question to recall and to the answerer, which sees only the notes."""

from dataclasses import dataclass, field
from typing import Any

from brain_daemon.core.errors import BrainError, StoreError, UnavailableError
from brain_daemon.core.exam import marking
from brain_daemon.core.exam.paper import Question
from brain_daemon.core.queueing import Priority
from brain_daemon.models import prompts
from brain_daemon.services import embedding, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import notes, search
from brain_daemon.store.search import Found, QueryVector


@dataclass
class Sitting:
    brain: Brain
    no_model: str | None
    notices: list[str] = field(default_factory=list)

    async def put(self, question: Question) -> dict[str, Any]:
        """It makes no belief "in use", as a real question would."""
        found = await self._search(question, None)
        result: dict[str, Any] = {"keywords": await self._rank(question, found)}
        if vector := await embedding.of_query(self.brain, question.text, self.notices):
            found = await self._search(question, vector)
            result["hybrid"] = await self._rank(question, found)
        try:
            return result if self.no_model else result | await self._answer(question, found)
        except StoreError:
            raise
        except BrainError as error:
            self.no_model = str(error) if isinstance(error, UnavailableError) else None
            self.notices.append(f"An answer was not marked: {error}.")
            return result

    async def _search(self, question: Question, vector: QueryVector | None) -> list[Found]:
        brain, query = self.brain, question.text[: embedding.QUERY_CHARS]
        ageing = ledger.ageing(brain, brain.today())
        result = await brain.journal.read(
            search.search, search.Search(query, marking.DEPTH, ageing), vector
        )
        return result.found

    async def _rank(self, question: Question, found: list[Found]) -> int:
        """Of its note or, if there is none of that name, of the first passage with its answer."""
        named = {n.path for n in await self.brain.index.read(notes.linked_as, question.note or "")}
        for rank, one in enumerate(found, 1):
            written = self.brain.start_of(min(one.date, self.brain.today()))
            if one.note.path in named or (
                not named
                and await off_loop(marking.is_in, question.answer, one.chunk.passage, written)
            ):
                return rank
        return 0

    async def _answer(self, question: Question, found: list[Found]) -> dict[str, Any]:
        brain, model = self.brain, self.brain.settings.models.reason
        sources = [{"note": f.note.path, "date": f.date, "text": f.chunk.passage} for f in found]
        prompt, _ = prompts.answer(question.text, sources, brain.settings.ollama.num_ctx)
        ollama = brain.models.ollama
        reply = await ollama.generate(model, prompt, prompts.Answer, Priority.BACKGROUND)
        written = brain.start_of(question.added or brain.today())
        is_right = bool(reply.answer.strip()) and marking.is_right(
            question.answer, reply.answer, written
        )
        if is_right is None:
            prompt = prompts.grade(question.text, question.answer, reply.answer)
            is_right = (
                await ollama.generate(model, prompt, prompts.Grade, Priority.BACKGROUND)
            ).is_right
        return {"answers": is_right} | ({} if is_right else {"said": reply.answer[:200]})
