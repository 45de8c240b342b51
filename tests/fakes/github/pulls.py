"""Pull requests, and what people say on them."""

from tests.fakes.github.checks import CheckRun, StatusCheckRollup
from tests.fakes.github.world import IssueComment, Post, Protection, record


class PullRequestReview(Post):
    state = "COMMENTED"


class PullRequestReviewComment(Post):
    state = "SUBMITTED"
    diff_hunk = "@@ -0,0 +1 @@\n+first line"


class PullRequestReviewThread:
    def __init__(self, pull, path, line):
        repository = pull.repository
        self.pull_request = pull
        self.id = repository.world.register(self)
        self.repository = repository
        self.path = path
        self.line = self.original_line = line
        self.is_resolved = False
        self.resolved_by = None
        self.comments = []

    def viewer_can_resolve(self, viewer):
        return self.repository.may_write(viewer)

    def add_comment(self, text, *, by="colleague"):
        author = self.repository.world.users.get(by)
        self.comments.append(PullRequestReviewComment(self.repository, author, text))
        self.comments[-1].thread = self
        return self.comments[-1]


class PullRequest(Post):
    def __init__(self, repository, author=None, title="", body="", *, head="topic", base="main"):
        super().__init__(repository, author, body)
        self.number = repository.take_number(self)
        self.title = title
        self.head_ref_name, self.base_ref_name = head, base
        self.state = "OPEN"
        self.is_in_merge_queue = self.has_bypassed_rules = False
        self.merge_method = None
        self.is_draft = self.is_cross_repository = False
        self.review_threads, self.all_reviews, self.comments = [], [], []
        self.is_being_computed = False
        """GitHub works out in the background whether it can merge."""
        self._last_head = None
        self._tested = set()
        self.closed_at, self.events = None, []
        self.triggers = [(self.head_ref_oid, base)]
        """The head and the base at each event that starts workflows. A new base is none."""
        repository.pulls.append(self)

    @property
    def url(self):
        return f"https://github.com/{self.repository.name_with_owner}/pull/{self.number}"

    @property
    def head_ref_oid(self):
        """It follows the branch for as long as the pull request is open."""
        return self._last_head or self.repository.tip_of(self.head_ref_name)

    @property
    def base_ref(self):
        tip = self.repository.tip_of(self.base_ref_name)
        target, rules = record("Commit", oid=tip), self.protection
        ref = record("Ref", target=target, ref_update_rule=rules, rules=rules.rules())
        return ref if tip else None

    @property
    def protection(self):
        return self.repository.protection if self.base_ref_name == "main" else Protection()

    @property
    def merged(self):
        return self.state == "MERGED"

    @property
    def is_merge_queue_enabled(self):
        return self.protection.has_merge_queue

    @property
    def review_decision(self):
        verdicts = ("APPROVED", "CHANGES_REQUESTED")
        newest = {each.author: each.state for each in self.all_reviews if each.state in verdicts}
        if "CHANGES_REQUESTED" in newest.values():
            return "CHANGES_REQUESTED"
        if self.protection.requires_review:
            return "APPROVED" if newest else "REVIEW_REQUIRED"
        return None

    @property
    def merge_state_status(self):
        rules, mergeable = self.protection, self.mergeable
        if mergeable != "MERGEABLE":
            return "DIRTY" if mergeable == "CONFLICTING" else "UNKNOWN"
        sides = (f"heads/{self.base_ref_name}", self.head_ref_oid)
        has_base = self.repository.git("merge-base", "--is-ancestor", *sides) is not None
        if rules.requires_up_to_date and not has_base:
            return "BEHIND"
        states = {getattr(each, "name", None) or each.context: each.state for each in self.checks}
        lacks_check = any(states.get(name) != "SUCCESS" for name in rules.required_checks)
        if lacks_check or (rules.requires_review and self.review_decision != "APPROVED"):
            return "BLOCKED"
        return "CLEAN" if set(states.values()) <= {"SUCCESS"} else "UNSTABLE"

    def breaks_a_rule(self, method):
        rules = self.protection
        return (
            self.merge_state_status in ("BLOCKED", "BEHIND")
            or rules.has_merge_queue
            or (method == "MERGE" and rules.requires_linear_history)
            or method not in (rules.ruleset_methods or [method])
        )

    @property
    def mergeable(self):
        if self.is_being_computed or self.state != "OPEN":
            return "UNKNOWN"
        is_clean = self.repository.git_folder is None or self._merged_tree()
        return "MERGEABLE" if is_clean else "CONFLICTING"

    @property
    def checks(self):
        """Of the head commit."""
        head = self.head_ref_oid
        self._notice_push()
        bases = self.repository.ci_branches
        is_started = bases is None or any((head, base) in self.triggers for base in bases)
        if self.repository.ci and is_started and head not in self._tested:
            self._tested.add(head)
            self.repository.ci(self)
        return self.repository.checks[head]

    @property
    def status_check_rollup(self):
        return StatusCheckRollup(self.world, checks) if (checks := self.checks) else None

    def files(self, viewer):
        sides = f"heads/{self.base_ref_name}...{self.head_ref_oid}"
        paths = self.repository.git("diff", "--name-only", sides).splitlines()
        return [record("PullRequestChangedFile", path=path) for path in paths]

    def timeline_items(self, viewer, item_types):
        assert item_types == ["BASE_REF_DELETED_EVENT"]
        return self.events

    def retarget(self, base):
        self._notice_push()
        self.base_ref_name = base

    def _notice_push(self):
        if (head := self.head_ref_oid) != self.triggers[-1][0]:
            self.triggers.append((head, self.base_ref_name))

    def reviews(self, viewer, states=None):
        """One that is pending shows only to its author."""
        seen = (r for r in self.all_reviews if r.state != "PENDING" or r.author is viewer)
        return [review for review in seen if states is None or review.state in states]

    def add_check(self, name, conclusion, *, log="", app="github-actions", summary=None):
        """With no conclusion it is still running. A log of None has expired."""
        check = CheckRun(self.repository, name, conclusion, log, app=app, summary=summary)
        self.repository.checks[self.head_ref_oid].append(check)
        return check

    def add_status(self, context, state, *, description=None):
        """As CI outside GitHub reports."""
        status = record("StatusContext", context=context, state=state, description=description)
        self.repository.checks[self.head_ref_oid].append(status)
        return status

    def add_thread(self, text, *, by="colleague", path="README.md", line=1):
        thread = PullRequestReviewThread(self, path, line)
        thread.add_comment(text, by=by)
        self.review_threads.append(thread)
        return thread

    def add_review(self, text, *, by="colleague", state="CHANGES_REQUESTED"):
        review = PullRequestReview(self.repository, self.world.users.get(by), text)
        review.state = state
        self.all_reviews.append(review)
        return review

    def add_comment(self, text, *, by="colleague"):
        self.comments.append(IssueComment(self.repository, self.world.users.get(by), text))
        return self.comments[-1]

    def close(self):
        self.state, self._last_head = "CLOSED", self.head_ref_oid
        self.closed_at = self.world.now

    def reopen(self):
        self.state, self._last_head = "OPEN", None

    def merge(self, *, squash=False, delete_branch=False):
        repository = self.repository
        assert self.mergeable == "MERGEABLE"
        if repository.git_folder:
            base = f"refs/heads/{self.base_ref_name}"
            parents = ["-p", base] if squash else ["-p", base, "-p", self.head_ref_oid]
            message = f"{self.title} (#{self.number})"
            commit = repository.git("commit-tree", self._merged_tree(), *parents, "-m", message)
            repository.git("update-ref", base, commit.strip())
        self.close()
        self.state = "MERGED"
        if delete_branch:
            repository.git("update-ref", "-d", f"refs/heads/{self.head_ref_name}")
            for pull in repository.pulls:
                if (pull.state, pull.base_ref_name) == ("OPEN", self.head_ref_name):
                    pull.retarget(self.base_ref_name)

    def delete_branch_by_api(self):
        """As `gh pr merge --delete-branch` does. Unlike the web's button, it retargets nothing."""
        self.repository.git("update-ref", "-d", f"refs/heads/{self.head_ref_name}")
        for pull in self.repository.pulls:
            if pull.base_ref_name == self.head_ref_name:
                pull.events.append(record("BaseRefDeletedEvent", created_at=self.world.now))
                if pull.state == "OPEN":
                    pull.close()

    def _merged_tree(self):
        sides = (f"heads/{self.base_ref_name}", self.head_ref_oid)
        return (self.repository.git("merge-tree", "--write-tree", *sides) or "").strip()
