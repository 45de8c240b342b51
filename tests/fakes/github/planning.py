"""The mutations of sub-issues, dependencies and a Project's order, with GitHub's limits."""

from tests.fakes.github.world import record, refusal

MOST_SUB_ISSUES = 100
MOST_LEVELS = 8
MOST_DEPENDENCIES = 50

_DONE = record("Payload", client_mutation_id=None)


class Planning:
    """A part of the root, which has `world` and `_writable`."""

    def add_sub_issue(self, viewer, input):
        parent = self._writable(viewer, input["issueId"])
        child = self._writable(viewer, input["subIssueId"])
        line = _lineage(parent)
        _refuse_if(child.parent is parent, "Issue may not contain duplicate sub-issues")
        _refuse_if(child.parent and not input.get("replaceParent"), "May only have one parent")
        _refuse_if(child in line, "Sub issue may not create a circular dependency")
        _refuse_if(len(line) + _height(child) > MOST_LEVELS, "Too many layers of sub-issues")
        full = len(parent.sub_issues) >= MOST_SUB_ISSUES
        _refuse_if(full, "Parent cannot have more than 100 sub-issues")
        child.set_parent(parent)
        return _DONE

    def remove_sub_issue(self, viewer, input):
        parent = self._writable(viewer, input["issueId"])
        child = self.world.find(input["subIssueId"])
        _refuse_if(child.parent is not parent, "The issue is not a sub-issue of this parent")
        child.set_parent(None)
        return _DONE

    def add_blocked_by(self, viewer, input):
        issue = self._writable(viewer, input["issueId"])
        blocker = self.world.find(input["blockingIssueId"])
        _refuse_if(blocker in issue.blockers, "Target issue has already been taken")
        _refuse_if(issue in (blocker, *blocker.blockers), "This dependency would create a cycle")
        full = max(len(issue.blockers), len(blocker.blocked)) >= MOST_DEPENDENCIES
        _refuse_if(full, "An issue cannot have more than 50 dependencies of one type")
        issue.add_blocker(blocker)
        return _DONE

    def remove_blocked_by(self, viewer, input):
        issue = self._writable(viewer, input["issueId"])
        blocker = self.world.find(input["blockingIssueId"])
        _refuse_if(blocker not in issue.blockers, "The dependency does not exist")
        issue.remove_blocker(blocker)
        return _DONE

    def add_project_v2_item_by_id(self, viewer, input):
        project, issue = self.world.find(input["projectId"]), self.world.find(input["contentId"])
        if issue not in project.contents:
            project.contents.append(issue)
            if issue in project.auto_added:
                raise refusal("UNPROCESSABLE", "Content already exists in this project")
        return record("Payload", item=project.item_of(issue))

    def unarchive_project_v2_item(self, viewer, input):
        self._item(input, "itemId").is_archived = False
        return _DONE

    def update_project_v2_item_position(self, viewer, input):
        item = self._item(input, "itemId")
        after = self._item(input, "afterId") if input.get("afterId") else None
        _refuse_if(item is after, "An item cannot follow itself")
        _refuse_if(item.is_archived or (after and after.is_archived), "The item is archived")
        contents = item.project.contents
        contents.remove(item.content)
        contents.insert(contents.index(after.content) + 1 if after else 0, item.content)
        return _DONE

    def _item(self, input, key):
        item = self.world.find(input[key])
        if item.project.id != input["projectId"] or item.content not in item.project.contents:
            raise refusal("NOT_FOUND", "The item does not exist in the project.")
        return item


def _refuse_if(condition, message):
    if condition:
        raise refusal("VALIDATION", message)


def _lineage(issue):
    return [issue, *_lineage(issue.parent)] if issue else []


def _height(issue):
    return 1 + max(map(_height, issue.sub_issues), default=0)
