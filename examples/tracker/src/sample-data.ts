export const SAMPLE_ROWS = `
  INSERT INTO sprints VALUES (1, 'Sample goal: ship the checkout', date('now'), date('now', '+14 days'));
  INSERT INTO issues (number, repo, title, body, priority, status, assignee, sprint) VALUES
    (122, 'sample/shop', 'Sample: add a cart', 'Keep items between visits.', 'medium', 'done', 'sample-user', 1),
    (123, 'sample/shop', 'Sample: totals ignore the count', 'Two items cost as much as one.', 'high', 'in progress', 'sample-user', 1),
    (124, 'sample/shop', 'Sample: checkout is slow', NULL, 'medium', 'new', NULL, 1);
  INSERT INTO pages VALUES
    ('12345', 'Sample: how we release', 'Merge to main, tag the commit, and announce it in Slack.'),
    ('12346', 'Sample: on call', 'A critical issue interrupts the sprint. All others wait for triage.');
  INSERT INTO metrics VALUES
    ('sales', 'sample revenue', 12500, 'USD'),
    ('sales', 'sample orders', 250, NULL),
    ('uptime', 'sample availability', 99.9, '%');`;

/** For `git fast-import`: the branch main, and pull request 42 on top of it. */
export const SAMPLE_HISTORY = `\
commit refs/heads/main
committer Sample <sample@example.com> now
data <<END
Start the sample shop
END
M 644 inline README.md
data <<END
# Sample shop

A sample repository. Set REPO_DIR to serve your own.
END
M 644 inline src/total.js
data <<END
export const total = (lines) => lines.reduce((sum, line) => sum + line.price, 0);
END

commit refs/pull/42/head
committer Sample <sample@example.com> now
data <<END
Count each item in the total
END
from refs/heads/main
M 644 inline src/total.js
data <<END
export const total = (lines) => lines.reduce((sum, line) => sum + line.price * line.count, 0);
END
`;
