import { unescape } from 'node:querystring';
import { IsIn, IsOptional, IsString, Matches, MaxLength } from 'class-validator';
import { Context, Describe, Resource, Service, Tool } from 'tercet';
import { type Issue, IssueStore, PRIORITIES, type Priority, SPRINT, type Summary } from './issue-store.js';

const NOT_BLANK = { message: '$property must not be blank' };

class NewIssue {
  @Describe('The repository, as owner/name') @Matches(/\S/, NOT_BLANK) @MaxLength(200) repo!: string;
  @Describe('One line that says what is wrong or wanted') @Matches(/\S/, NOT_BLANK) @MaxLength(200) title!: string;
  @Describe('The details, in Markdown') @IsOptional() @MaxLength(50_000) body?: string;
  @IsIn(PRIORITIES) priority: Priority = 'medium';
}

export class IssueKey {
  @Describe("An issue's key, such as PROJ-123") @IsString() key!: string;
}

function lastSegment(path: string): string | undefined {
  return path.toLowerCase().split('/').findLast(Boolean);
}

/** Issues, and the sprint that they are in. */
@Service()
export class Issues {
  constructor(private readonly store: IssueStore) {}

  @Tool('Create an issue in the current sprint', { destructive: false })
  createIssue({ repo, title, body, priority }: NewIssue): Issue {
    return this.store.create(repo.trim(), title.trim(), body, priority);
  }

  @Tool('List the unfinished issues of the repositories that the person has open', { readOnly: true })
  async listWorkspaceIssues(ctx: Context): Promise<{ roots: string[]; issues: Summary[] }> {
    const roots = (await ctx.roots()).map(({ uri }) => uri);
    // Roots are on the client's machine, so only their names mean anything here.
    const folders = new Set(roots.map((uri) => lastSegment(unescape(uri))));
    return { roots, issues: this.store.unfinished().filter(({ repo }) => folders.has(lastSegment(repo))) };
  }

  @Resource('project://{key}/status', {
    description: "An issue's status, priority and details",
    mimeType: 'application/json',
    complete: {
      key(this: Issues, typed) {
        return this.store.keys(typed);
      },
    },
  })
  issueStatus({ key }: IssueKey): Issue | undefined {
    return this.store.find(key);
  }

  @Resource(SPRINT, { description: 'The current sprint and its issues', mimeType: 'application/json' })
  currentSprint(): object | undefined {
    return this.store.sprint();
  }
}
