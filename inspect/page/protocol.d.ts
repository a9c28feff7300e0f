// The types of the server's updates. They mirror src/update.rs.

export type Point = [number, number];
export type Vector = [number, number, number];

export interface Update {
    status: Status;
    city: City | null;
    notice: { text: string; isError: boolean } | null;
    samples: Sample[];
    answer: Answer | null;
    members: Members | null;
    layers: Layer[];
    hasStreets: boolean;
    street: StreetUpdate | null;
    /** A camera behind the selected member, and that member's position. */
    selected: [Eye, Vector] | null;
}

export interface StreetUpdate {
    origin: Vector;
    ends: number[];
    leftOut: number;
    /** The direction to the sun, then the colours of sunlight, ambient light, the zenith and the horizon. */
    light: Vector[];
    lamps: number;
    fogM: number;
    shader: string | null;
    droppedCells: number[];
    addedCell: [number, Vector] | null;
    blobBytes: number[];
    blobs: Uint8Array[];
}

export interface Status {
    frame: number;
    seconds: number;
    hour: number;
    /** Dots, stubs and actors. */
    living: Vector;
    budgets: Vector;
    isFilling: boolean;
    heldBack: string[];
    nextSystem: string | null;
    observers: Eye[];
    /** Absent when a game steps the world itself. */
    transport: Transport | null;
}

export interface Eye {
    at: Vector;
    facing: Vector;
    velocity: Vector;
    fovDeg: number;
    viewM: number;
    altitudeM: number;
}

export interface Transport {
    title: string;
    isPaused: boolean;
    isRecording: boolean;
    length: number | null;
    hasEnded: boolean;
    isSent: boolean;
    bookmarks: { frame: number; seconds: number }[];
    problem: string | null;
}

export interface City {
    isNew: boolean;
    bounds: [Vector, Vector];
    credit: string;
    paints: string[];
    phases: string[];
    reasons: string[];
}

export interface Sample {
    frame: number;
    microseconds: number[];
    removals: number[];
    percent: Vector;
}

export interface Answer {
    title: string;
    summary: string;
    at: Vector | null;
    sections: { title: string; rows: { label: string; value: string; id: string | null }[] }[];
}

export interface Members {
    origin: Vector;
    unitM: Vector;
    count: number;
    hasDetails: boolean;
    oneIn: number;
    marks: Uint8Array;
    details: Uint8Array;
}

export interface Layer {
    role: "outline" | "cell" | "firstCell" | "overlays" | "marks";
    origin: Vector;
    unitM: number;
    count: number;
    isPartial: boolean;
    strokes: Uint8Array;
}
