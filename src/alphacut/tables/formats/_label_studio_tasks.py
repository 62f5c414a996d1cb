"""Label Studio's nested JSON, laid out as its flat exports are."""

from typing import Any

# The export's own `id` where a task's data has one too.
TASK_ID = "task_id"
GROUND_TRUTH = "is_ground_truth"


def is_task(record: dict[str, Any]) -> bool:
    """Tell whether a record is a task with its annotations."""
    return isinstance(record.get("data"), dict) and "annotations" in record


def annotation_rows(task: dict[str, Any], questions: list[str]) -> list[dict[str, Any]]:
    """Give a row for each annotation that is a vote, or one row if there is none.

    Questions not yet in `questions` are added to it.
    """
    item = {TASK_ID if "id" in task["data"] else "id": task.get("id"), **task["data"]}
    rows = []
    for annotation in task["annotations"] or []:
        answers: dict[str, list[Any]] = {}
        for result in annotation.get("result") or []:
            if (value := result.get("value")) and value.get("choices") != []:
                # Data of the same name, often a label known beforehand, is no answer.
                name = result["from_name"] + "_answer" * (result["from_name"] in item)
                answers.setdefault(name, []).append(value)
        if answers and not annotation.get("was_cancelled"):
            questions.extend(name for name in answers if name not in questions)
            rater = annotation.get("completed_by")
            rows.append(
                {
                    **item,
                    **answers,
                    "annotator": rater.get("id") if isinstance(rater, dict) else rater,
                    "annotation_id": annotation.get("id"),
                    "created_at": annotation.get("created_at"),
                    "updated_at": annotation.get("updated_at"),
                    GROUND_TRUTH: annotation.get("ground_truth") or None,
                }
            )
    return rows or [{**item, "annotator": None, "annotation_id": None}]
