import { isUtf8 } from 'node:buffer';
import { IsInt, IsOptional, IsString, Matches, MaxLength, Min } from 'class-validator';
import { type Content, Describe, Prompt, Resource, Service, Tool, embed } from 'tercet';
import { Repository } from './repository.js';

class NewBranch {
  @Describe('Such as fix/PROJ-123')
  @Matches(/^\w[\w./-]*$/, { message: 'name must start with a letter or digit, and hold only those and . _ - /' })
  @MaxLength(200)
  name!: string;

  @Describe("The branch to start from. Default: the repository's current one.")
  @IsOptional()
  @MaxLength(1000)
  from?: string;
}

class FileAtBranch {
  @IsString() @MaxLength(1000) branch!: string;
  @IsString() @MaxLength(4096) path!: string;
}

class Review {
  @Describe("The pull request's number") @IsInt() @Min(1) pr_number!: number;
  @Describe('What to look at most closely') @IsOptional() @IsString() focus?: string;
}

function startingWith(typed: string, choices: Iterable<string>): string[] {
  return [...choices].filter((choice) => choice.startsWith(typed));
}

/** The repository, offered three ways. */
@Service()
export class Code {
  constructor(private readonly repository: Repository) {}

  @Tool('Create a git branch. It never moves one that exists, and checks nothing out.', { destructive: false })
  async createBranch({ name, from }: NewBranch): Promise<{ name: string; commit: string }> {
    return { name, commit: await this.repository.createBranch(name, from) };
  }

  @Resource('git://repo/{branch}/{+path}', {
    description: 'A file as it is committed on a branch. Write a slash in the branch as %2F.',
    complete: {
      async branch(this: Code, typed) {
        return startingWith(typed, (await this.repository.branches()).keys());
      },
      async path(this: Code, typed, _ctx, { branch = 'main' }) {
        return startingWith(typed, await this.repository.paths(branch));
      },
    },
  })
  async file({ branch, path }: FileAtBranch): Promise<string | Buffer | undefined> {
    const bytes = await this.repository.file(branch, path);
    return bytes && isUtf8(bytes) ? bytes.toString() : bytes;
  }

  @Prompt('Review a pull request', {
    name: 'code-review',
    complete: {
      focus: ['correctness', 'performance', 'readability', 'security', 'tests'],
      async pr_number(this: Code, typed) {
        return startingWith(typed, (await this.repository.pullRequests()).keys());
      },
    },
  })
  async codeReview({ pr_number, focus }: Review): Promise<(string | Content)[]> {
    const commit = (await this.repository.pullRequests()).get(String(pr_number));
    return [
      `Review pull request #${pr_number}${focus ? `, with a focus on ${focus}` : ''}. ` +
        'List what must change first, then what could. Give the file and line for each point.',
      commit
        ? embed(`git://pull/${pr_number}.diff`, await this.repository.diff(commit), 'text/x-diff')
        : `The repository has no refs/pull/${pr_number}/head, so its diff is not attached. Get it first, or ask me for it.`,
    ];
  }
}
