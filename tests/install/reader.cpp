// A program from outside: check-install compiles the manual's example against the installed files.

#include <iostream>
#include <sstream>

#include "ocr_example.hpp"

int main() {
  std::ostringstream image;
  image << std::cin.rdbuf();
  std::cout << read_line(image.str()) << '\n';
}
