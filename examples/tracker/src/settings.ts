import { IsOptional, IsString, IsUrl } from 'class-validator';

/** From the environment: `DATA_DIR`, `REPO_DIR` and `SLACK_WEBHOOK_URL`. */
export class Settings {
  @IsString() dataDir: string = '.data/tracker';

  /** Default: a sample repository in `dataDir`. */
  @IsOptional() @IsString() repoDir?: string;

  @IsOptional()
  @IsUrl({ protocols: ['http', 'https'], require_protocol: true, require_tld: false })
  slackWebhookUrl?: string;
}
