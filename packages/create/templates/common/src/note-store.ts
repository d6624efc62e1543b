import { Service } from 'tercet';

export interface Note {
  id: number;
  text: string;
}

/** Keeps notes in memory. Put your database or API client here. */
@Service()
export class NoteStore {
  private readonly notes: Note[] = [];

  add(text: string): Note {
    const note = { id: this.notes.length + 1, text };
    this.notes.push(note);
    return note;
  }

  all(): Note[] {
    return this.notes;
  }
}
