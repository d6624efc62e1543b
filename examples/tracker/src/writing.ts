import { IsOptional, IsString } from 'class-validator';
import { type Content, Context, Describe, Prompt, Service, embed } from 'tercet';
import { PRIORITIES, SPRINT } from './issue-store.js';

class Bug {
  @Describe('What went wrong, in your own words') @IsOptional() @IsString() description?: string;
}

class Meeting {
  @Describe('The notes or the transcript') @IsOptional() @IsString() notes?: string;
}

/** The team's wording, versioned with the tracker whose tools it names. */
@Service()
export class Writing {
  @Prompt("Write up a bug in the team's format, and file it", { name: 'bug-report' })
  bugReport({ description }: Bug): string[] {
    return [
      'Help me write a bug report with these sections: Steps to reproduce, Expected, Actual, Environment. ' +
        `Ask for what is missing rather than guess, and propose a priority (${PRIORITIES.join(', ')}). ` +
        'Look for a duplicate with run_query. When I agree, file it with create_issue.',
      description ?? 'Start by asking me what went wrong.',
    ];
  }

  @Prompt('Summarize a meeting against the current sprint', { name: 'meeting-summary' })
  async meetingSummary({ notes }: Meeting, ctx: Context): Promise<(string | Content)[]> {
    return [
      'Summarize the meeting under three headings: Decisions, Action items (each with its owner), Open questions. ' +
        "Where a point concerns an issue of the attached sprint, give the issue's key.",
      ...(await ctx.read(SPRINT)).map((part) => embed(part)),
      notes ?? 'Start by asking me for the notes.',
    ];
  }
}
