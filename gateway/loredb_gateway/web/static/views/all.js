// The views, by their names in an address. Those with an icon are in the navigation.

import { admin } from "./admin.js";
import { agent } from "./agent.js";
import { conflicts } from "./conflicts.js";
import { deleted } from "./deleted.js";
import { feed } from "./feed.js";
import { memory } from "./memory.js";
import { overview } from "./overview.js";
import { ownTokens } from "./own-tokens.js";
import { review } from "./review.js";
import { search } from "./search.js";
import { timeline } from "./timeline.js";
import { vocabulary } from "./vocabulary.js";
import { wiki } from "./wiki.js";

/** @type {Map<string, { title: string, draw: (place: Place) => Promise<Child>, icon?: string }>} */
export const VIEWS = new Map(
  Object.entries({
    review: { title: "Review", draw: review, icon: "M4 5h16v14H4zM8.5 12l2.5 2.5l4.5-5" },
    search: {
      title: "Search",
      draw: search,
      icon: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
    },
    wiki: { title: "Wiki", draw: wiki, icon: "M12 7L3 5v13l9 2l9-2V5zv13" },
    vocabulary: { title: "Vocabulary", draw: vocabulary, icon: "M5 20l7-16l7 16M8 14h8" },
    overview: { title: "Overview", draw: overview, icon: "M5 20v-7M12 20V5M19 20V9" },
    agent: { title: "Agent’s view", draw: agent, icon: "M3 5h18v14H3zM7 10l3 2.5L7 15M13 15h4" },
    feed: { title: "Live feed", draw: feed, icon: "M3 12h4l3-7l4 14l3-7h4" },
    timeline: {
      title: "Timeline",
      draw: timeline,
      icon: "M4 12a8 8 0 1 0 16 0a8 8 0 1 0-16 0M12 8v4l3 2",
    },
    conflicts: { title: "Conflicts", draw: conflicts, icon: "M12 4l9 16H3zM12 10v4M12 17v.1" },
    deleted: { title: "Deleted", draw: deleted, icon: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13" },
    admin: { title: "Admin", draw: admin, icon: "M12 3l8 3v6c0 4-3 7-8 9c-5-2-8-5-8-9V6z" },
    tokens: { title: "Your tokens", draw: ownTokens },
    memory: { title: "Memory", draw: memory },
  }),
);
