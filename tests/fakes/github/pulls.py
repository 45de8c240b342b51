"""Pull requests, and what people say on them."""

from tests.fakes.github.world import IssueComment, Post


class PullRequestReview(Post):
    state = "COMMENTED"


class PullRequestReviewComment(Post):
    state = "SUBMITTED"
    diff_hunk = "@@ -0,0 +1 @@\n+first line"


class PullRequestReviewThread:
    def __init__(self, repository, path, line):
        self.id = repository.world.register(self)
        self.repository = repository
        self.path = path
        self.line = self.original_line = line
        self.is_resolved = False
        self.comments = []

    def viewer_can_resolve(self, viewer):
        return self.repository.may_write(viewer)

    def add_comment(self, text, *, by="colleague"):
        author = self.repository.world.users.get(by)
        self.comments.append(PullRequestReviewComment(self.repository, author, text))
        return self.comments[-1]


class PullRequest(Post):
    def __init__(self, repository, author=None, title="", body="", *, head="topic", base="main"):
        super().__init__(repository, author, body)
        self.number = repository.take_number(self)
        self.title = title
        self.head_ref_name, self.base_ref_name = head, base
        self.state = "OPEN"
        self.is_draft = self.is_cross_repository = False
        self.review_threads, self.reviews, self.comments = [], [], []
        self._last_head = None
        repository.pulls.append(self)

    @property
    def url(self):
        return f"https://github.com/{self.repository.name_with_owner}/pull/{self.number}"

    @property
    def head_ref_oid(self):
        """It follows the branch for as long as the pull request is open."""
        return self._last_head or self.repository.tip_of(self.head_ref_name)

    def add_thread(self, text, *, by="colleague", path="README.md", line=1):
        thread = PullRequestReviewThread(self.repository, path, line)
        thread.add_comment(text, by=by)
        self.review_threads.append(thread)
        return thread

    def add_review(self, text, *, by="colleague", state="CHANGES_REQUESTED"):
        review = PullRequestReview(self.repository, self.world.users.get(by), text)
        review.state = state
        self.reviews.append(review)
        return review

    def add_comment(self, text, *, by="colleague"):
        self.comments.append(IssueComment(self.repository, self.world.users.get(by), text))
        return self.comments[-1]

    def close(self):
        self.state, self._last_head = "CLOSED", self.head_ref_oid

    def merge(self):
        """No branch moves, so to git this looks like a squash."""
        self.close()
        self.state = "MERGED"
