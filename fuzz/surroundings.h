#pragma once

// What a target has in place of the machine. No input can reach a server: this program has its own
// module loader and its own sockets, which only play back replies.

#include <string>
#include <string_view>

namespace caulk::fuzz {

/// Removes and returns what comes before the first line that is just "--".
std::string_view TakePart(std::string_view& input);

/// An empty folder, which is also the home folder. The environment holds nothing else.
std::string FreshHome();

void Put(const std::string& path, std::string_view bytes);

/// Sets what servers will say, and empties the home folder. Over HTTP each part is one reply: its
/// status, its headers, an empty line and its body. A socket connects once, and gets all the bytes.
void Serve(std::string_view replies);

/// The last message that went to a socket.
const std::string& LastSent();

}  // namespace caulk::fuzz
