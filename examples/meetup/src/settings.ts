import { IsOptional, IsString, IsUrl } from 'class-validator';

/** From the environment: `DATA_DIR`, `GITHUB_API_URL` and `GITHUB_TOKEN`. */
export class Settings {
  @IsString() dataDir: string = '.data/meetup';

  @IsUrl({ protocols: ['http', 'https'], require_protocol: true, require_tld: false })
  githubApiUrl: string = 'https://api.github.com';

  /** Raises GitHub's rate limit. */
  @IsOptional() @IsString() githubToken?: string;
}
